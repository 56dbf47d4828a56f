"""Sequential k-opt moves, chained as by Lin and Kernighan (1973), on a window of the tour.

A move removes an edge (t1, t2), and then again and again joins the free end to one of its candidates t3
and removes an edge (t3, t4), so that t4 is the free end. The tour is not touched while a move is sought:
the would-be tour is a `chain` of pieces of it, which leads from the free end to t1.

Exchanges come in pairs, called links. If t4 comes before t3 in the chain, the first exchange is a 2-opt
move. If t4 lies onward of t3, the pieces up to t3 close into a detached loop, which the second exchange
must take back in. That is how Or-opt's insertions and the 3-opt swap of two stretches come about.

Whether an exchange is allowed is as good as random, and a mispredicted branch takes longer than working
the exchange out. So the loops write down every exchange, and count only those that are allowed.
"""

from typing import NamedTuple

import numpy as np

from neurotour.core.arrays import as_int64
from neurotour.core.jit import helper, inline
from neurotour.core.types import Int32s, Int64s
from neurotour.tours.graph.costs import Records, TourGraph, cost, is_fixed
from neurotour.tours.search.pieces import ArrayTour, node_at, piece_holding, place_of

# The free end is joined to the node `joined`, which loses its edge to `freed`. `gain` is what the move has
# gained so far, and `score` how promising it is to go on. A link is a second exchange and its `first` one.
EXCHANGE = np.dtype(
    [("gain", np.int64), ("score", np.int64)]
    + [(name, np.uint32) for name in ["joined", "freed", "first", "is_onward"]],
    align=True,
)
NO_SCORE = -1 << 62


class Effort(NamedTuple):
    links: int  # the most links that one search for a move goes on from
    breadth: int  # the most first exchanges that a link follows up
    cuts: int  # edges that a kick replaces; 0 for no kicks
    is_best_first: bool = False  # for costs without geometry. See `best_first`


class Window(NamedTuple):
    """One thread's share of a tour: the positions from `low` to `high`, whose two ends stay in place."""

    tour: ArrayTour
    low: int
    high: int
    plans: Records  # one list of `PIECES`: the move or the kick in hand
    exchanges: Records  # the first exchanges of a link, and after them the second ones
    buffer: Int32s
    work: Int64s  # one counter
    changed: Int64s  # the range of positions that moves have rewritten


@inline
def find_move(graph: TourGraph, window: Window, p1: int, p2: int, effort: Effort) -> int:
    """Seek a move that removes the edge between positions p1 and p2. Return its gain, or 0.

    Where no link closes with a gain, the chain goes on from the one with the best score. The first improving
    tour is left in `window.plans[0]`.
    """
    t1, free = node_at(window.tour.order, p1), node_at(window.tour.order, p2)
    gain = cost(graph, t1, free)
    begin_chain(window, p1, p2)
    for _ in range(effort.links):
        begin, end, profit = list_links(graph, window, t1, free, gain, effort)
        best = begin if profit else _highest_score(window.exchanges, begin, end)
        if best < 0:
            break
        last = window.exchanges[best]
        make_link(window, window.exchanges[last.first], last)
        if profit:
            return profit
        free, gain = as_int64(last.freed), last.gain
    return 0


@inline
def begin_chain(window: Window, p1: int, p2: int) -> None:
    """The tour without the edge between these positions, from p2 round to p1."""
    chain, cut = window.plans[0], max(p1, p2)
    far, near = (window.high + 1, window.low) if p2 > p1 else (window.low, window.high + 1)
    chain.count = 2
    chain.starts[0], chain.stops[0] = cut, far
    chain.starts[1], chain.stops[1] = near, cut


@inline
def list_links(
    graph: TourGraph, window: Window, t1: int, free: int, gain: int, effort: Effort
) -> tuple[int, int, int]:
    """Rate the links that go on from the chain. Return the range of their last exchanges, and a profit of 0.

    But as soon as one closes the tour with a profit, return a range of that one, and its profit.
    """
    exchanges = window.exchanges
    count = firsts = _list_first_exchanges(graph, window, free, gain)
    window.work[0] += 1 + firsts
    for number in range(firsts):
        profit = _rate(graph, exchanges[number], t1, effort)
        if (profit > 0) & (exchanges[number].is_onward == 0):  # a 2-opt move, which needs no second exchange
            return number, number + 1, profit
    for _ in range(effort.breadth):
        first = _highest_score(exchanges, as_int64(0), firsts)
        if first < 0:
            break
        exchanges[first].score = NO_SCORE
        begin, count = count, _list_second_exchanges(graph, window, first, count)
        window.work[0] += count - begin
        for number in range(begin, count):
            profit = _rate(graph, exchanges[np.uint64(number)], t1, effort)
            if profit > 0:
                return number, number + 1, profit
    return firsts, count, 0


@inline
def _list_first_exchanges(graph: TourGraph, window: Window, free: int, gain: int) -> int:
    """Write them to `window.exchanges`, and return their number."""
    count = 0
    for candidate in graph.candidates[np.uint64(free)]:
        if candidate.cost >= gain:  # Lin and Kernighan's gain criterion
            break
        piece = piece_holding(window.plans[0], place_of(window.tour.position, candidate.node))
        for is_onward in (False, True):
            exchange = window.exchanges[np.uint64(count)]
            exchange.gain, exchange.first, exchange.is_onward = gain - candidate.cost, count, is_onward
            count += _describe(graph, window, exchange, free, candidate.node, piece, is_onward)
    return count


@inline
def _list_second_exchanges(graph: TourGraph, window: Window, number: int, count: int) -> int:
    """Add those that make a tour after this first exchange to the `count` listed. Return the new count."""
    position, chain, first = window.tour.position, window.plans[0], window.exchanges[np.uint64(number)]
    free, gain, is_looped = as_int64(first.freed), first.gain, first.is_onward != 0
    p3 = place_of(position, as_int64(first.joined))
    piece_of_t3 = piece_holding(chain, p3)
    is_forward = chain.stops[np.uint64(piece_of_t3)] > chain.starts[np.uint64(piece_of_t3)]
    for candidate in graph.candidates[np.uint64(free)]:
        if candidate.cost >= gain:
            break
        p5 = place_of(position, candidate.node)
        piece = piece_holding(chain, p5)
        is_before_t3 = (piece < piece_of_t3) | ((piece == piece_of_t3) & ((p5 < p3) == is_forward))
        # After a 2-opt move, which turns round what is before t3, the edge towards the free end must go.
        exchange = window.exchanges[np.uint64(count)]
        exchange.gain, exchange.first = gain - candidate.cost, number
        is_allowed = _describe(graph, window, exchange, free, candidate.node, piece, is_before_t3)
        count += is_allowed & (is_before_t3 | (not is_looped))
        if is_looped:  # the loop is what is before t3, and it can be opened on the other side too
            exchange = window.exchanges[np.uint64(count)]
            exchange.gain, exchange.first = gain - candidate.cost, number
            is_allowed = _describe(graph, window, exchange, free, candidate.node, piece, not is_looped)
            count += is_allowed & is_before_t3
    return count


@inline
def _describe(
    graph: TourGraph, window: Window, exchange: Records, free: int, node: int, piece: int, is_onward: bool
) -> bool:
    """Note the nodes of the exchange that joins the free end to this node. Return whether it is allowed."""
    order, position = window.tour
    chain, place = window.plans[0], place_of(position, node)
    start, stop = chain.starts[np.uint64(piece)], chain.stops[np.uint64(piece)]
    is_upward = (stop > start) == is_onward
    cut = place + is_upward
    # An edge at the end of a piece is one that this move has added, or one that leaves the window.
    is_inside = (piece < chain.count) & (cut != start) & (cut != stop)
    freed = node_at(order, place + is_inside * (2 * is_upward - 1))
    exchange.joined, exchange.freed = node, freed
    return is_inside & (abs(place - place_of(position, free)) != 1) & (not is_fixed(graph, node, freed))


@inline
def _rate(graph: TourGraph, exchange: Records, t1: int, effort: Effort) -> int:
    """Add the removed edge to an exchange's gain, and score it. Return the profit from closing the tour."""
    freed = as_int64(exchange.freed)
    gain = exchange.gain + cost(graph, as_int64(exchange.joined), freed)
    closing = cost(graph, t1, freed)
    # The score favours gain, a cheap way on and, with a weight of 3/8, a short way back. A very long way
    # back says nothing more, and where costs have no geometry, none says anything.
    way_back = 0 if effort.is_best_first else min(closing, 3 * gain)
    gain_left = gain - graph.candidates[freed, 0].cost
    score = gain + gain_left - (3 * way_back >> 3)
    exchange.gain, exchange.score = gain, score if gain_left > 0 else NO_SCORE
    return gain - closing


@inline
def _highest_score(exchanges: Records, begin: int, end: int) -> int:
    """The number of the most promising exchange in this range, or −1 if none can go on."""
    best, highest = -1, NO_SCORE
    for number in range(begin, end):
        score = exchanges[np.uint64(number)].score
        best += (score > highest) * (number - best)
        highest = max(highest, score)
    return best


@inline
def make_link(window: Window, first: Records, last: Records) -> None:
    """Make a link's exchanges in the chain. Those of a 2-opt move are one and the same."""
    looped = _exchange(window.tour.position, window.plans[0], first, as_int64(0))
    if last.joined != first.joined:
        _exchange(window.tour.position, window.plans[0], last, looped)


@helper
def _exchange(position: Int32s, chain: Records, exchange: Records, looped: int) -> int:
    """Make an exchange in the chain, whose first `looped` pieces are detached. Return how many are then."""
    p3, p4 = place_of(position, as_int64(exchange.joined)), place_of(position, as_int64(exchange.freed))
    piece = piece_holding(chain, p3)
    is_onward = (p4 > p3) == (chain.stops[piece] > chain.starts[piece])
    for index in range(chain.count, piece, -1):
        chain.starts[index], chain.stops[index] = chain.starts[index - 1], chain.stops[index - 1]
    chain.stops[piece] = chain.starts[piece + 1] = max(p3, p4)
    chain.count += 1
    if looped:  # the detached loop is opened, and taken back in
        _reverse(chain, piece + 1, looped + 1)
    elif is_onward:  # the pieces up to p3 close into a detached loop
        return piece + 1
    _reverse(chain, as_int64(0), piece + 1)
    if is_onward:
        _reverse(chain, as_int64(0), looped + 1)
    return 0


@inline
def _reverse(pieces: Records, begin: int, end: int) -> None:
    """Run through the pieces in this range backwards."""
    for offset in range(end - begin):
        a, b = np.uint64(begin + offset), np.uint64(end - 1 - offset)
        pieces.starts[a], pieces.stops[b] = pieces.stops[b], pieces.starts[a]
