"""A wider search for a move, for costs without geometry, as in a random or a sparse matrix.

There the free end never drifts back towards t1, and a move closes only if it happens on one of t1's few
cheap edges. One chain of links uses up its gain long before that. So this search keeps every chain that it
has seen and goes on from the best, as Dijkstra's algorithm does, which reaches many ends at little cost.
"""

from typing import NamedTuple

import numpy as np

from neurotour.core.arrays import as_int64, insert_sorted
from neurotour.core.jit import helper, inline
from neurotour.core.types import Int32s
from neurotour.tours.graph.costs import Costs, Records, TourGraph, cost
from neurotour.tours.search.moves import (
    EXCHANGE,
    NO_SCORE,
    Effort,
    Window,
    begin_chain,
    list_links,
    make_link,
)
from neurotour.tours.search.pieces import MOST_PIECES, node_at

_CHAINS_A_LINK = 8  # room for this many chains for each that the search may go on from
_ROOT = -1  # the chain without any link


class Frontier(NamedTuple):
    """The chains of one search. Chain k is chain `parents[k]` and one more link, `links[k]`."""

    links: Records  # (chains, 2) exchanges
    parents: Int32s
    queue: Int32s  # the chains in the order that the search goes on from them, so those to come are last
    ranks: Costs  # their scores, negated
    highest_gain: Costs  # of a chain with each node as its free end; 0 between searches


def empty_frontier(n: int, effort: Effort) -> Frontier:
    room = _CHAINS_A_LINK * effort.links
    links, parents = np.empty((room, 2), EXCHANGE), np.empty(room, np.int32)
    queue, ranks = np.empty(effort.links, np.int32), np.empty(effort.links, np.int64)
    return Frontier(links, parents, queue, ranks, np.zeros(n, np.int64))


@helper
def find_move_best_first(
    graph: TourGraph, window: Window, frontier: Frontier, p1: int, p2: int, effort: Effort
) -> int:
    """Like `find_move`, but going on from up to `effort.links` chains, each the best of those left."""
    t1, free = node_at(window.tour.order, p1), node_at(window.tour.order, p2)
    gain, chain = cost(graph, t1, free), as_int64(_ROOT)
    begin_chain(window, p1, p2)
    chains = taken = 0
    while True:
        begin, end, profit = list_links(graph, window, t1, free, gain, effort)
        if profit:
            make_link(window, window.exchanges[window.exchanges[begin].first], window.exchanges[begin])
            break
        for number in range(begin, end):
            chains += _offer(window, frontier, number, chain, chains, taken)
        queued = min(chains, len(frontier.queue))
        while taken < queued and _is_outdone(frontier, as_int64(frontier.queue[taken])):
            taken += 1
        if taken == queued:
            break
        chain, taken = as_int64(frontier.queue[taken]), taken + 1
        begin_chain(window, p1, p2)
        _replay(window, frontier, chain)
        free, gain = as_int64(frontier.links[chain, 1].freed), frontier.links[chain, 1].gain
    for seen in range(chains):
        frontier.highest_gain[frontier.links[seen, 1].freed] = 0
    return profit


@inline
def _offer(window: Window, frontier: Frontier, number: int, parent: int, chains: int, taken: int) -> bool:
    """Queue the link that ends in this exchange as a new chain, if it could ever have its turn."""
    last, slots = window.exchanges[number], len(frontier.queue)
    if last.score == NO_SCORE or last.gain <= frontier.highest_gain[last.freed]:
        return False
    if chains >= slots and (taken == slots or -last.score >= frontier.ranks[slots - 1]):
        return False
    if chains == len(frontier.parents) or window.plans[0].count + 4 > MOST_PIECES:
        return False
    frontier.highest_gain[last.freed], frontier.parents[chains] = last.gain, parent
    frontier.links[chains, 0], frontier.links[chains, 1] = window.exchanges[last.first], last
    insert_sorted(frontier.queue, frontier.ranks, taken, min(chains, slots - 1), chains, -last.score)
    return True


@inline
def _is_outdone(frontier: Frontier, chain: int) -> bool:
    last = frontier.links[chain, 1]
    return last.gain < frontier.highest_gain[last.freed]


@inline
def _replay(window: Window, frontier: Frontier, chain: int) -> None:
    """Make all the links of a chain, from the root on."""
    depth = 0
    while chain != _ROOT:
        window.buffer[depth], chain = chain, as_int64(frontier.parents[chain])
        depth += 1
    for level in range(depth - 1, -1, -1):
        link = frontier.links[window.buffer[level]]
        make_link(window, link[0], link[1])
    window.work[0] += 2 * depth
