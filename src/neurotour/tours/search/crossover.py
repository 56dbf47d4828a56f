"""Edge assembly crossover (Nagata and Kobayashi, 2013), taking many cycles from one donor.

The child tries each alternating cycle in turn: it swaps its own edges for the donor's, joins any loops
that this leaves by the cheapest exchanges of two edges, and keeps the child if its cost plus entropy
penalties falls. An edge's penalty grows with its frequency among the members, which keeps them varied.
"""

from typing import NamedTuple

import numpy as np

from neurotour.core.arrays import as_int64, insert_sorted
from neurotour.core.jit import helper, inline, kernel
from neurotour.core.random import RandomState, below
from neurotour.core.simd import lowest_bit
from neurotour.core.types import Floats, Int32s, Int64s
from neurotour.tours.graph.costs import Costs, Records, TourGraph, cost, is_fixed
from neurotour.tours.search.cycles import Cycles, Links, empty_cycles, find_cycles, has_edge
from neurotour.tours.search.pieces import (
    MOST_PIECES,
    PIECES,
    ArrayTour,
    copy_pieces,
    holds,
    node_at,
    piece_holding,
    place_of,
    rearrange,
)

JOIN_CANDIDATES = 6  # the cheapest joins nearly always add one of a node's first few candidates
# The search for a join looks at this many nodes of a loop. A cycle that gains more is likelier to afford a
# join, so it gets more for each multiple of the local scale that it gains.
_LEAST_EFFORT, _EFFORT_A_SCALE, _MOST_EFFORT = 60, 600, 3000
_EFFORT_A_JOIN = 8  # trying a join takes about as long as looking at this many nodes
_SLACK = 0.02  # joins may gain, so a cycle is tried even if it loses this share of the local scale


class PopulationState(NamedTuple):
    """An edge that k other members hold pays the entropy weight × `entropy_loss[k]` × its ends' `scale`."""

    links: Int32s  # (members, n, 2)
    donors: Int32s  # `links` as the generation began
    neighbours: Int32s  # (n, 2 × members): `donors` node by node, for counting edge frequencies
    costs: Costs
    random: RandomState  # (members + 1, 1). The last is for the ring
    ring: Int64s  # each member takes from the one before it
    entropy_loss: Floats
    scale: Floats
    near: Int32s  # each node's first `JOIN_CANDIDATES`, apart from their costs so that they fit the cache
    best: ArrayTour  # the shortest tour that has ended a generation, if it cost less than `record` at first
    record: Costs  # one number: its cost


class CrossoverWorkspace(NamedTuple):
    """One thread's scratch. A child on trial consists of the pieces of `tour` between the sorted `cuts`."""

    tour: ArrayTour
    cycles: Cycles
    cuts: Int32s
    joins: Int32s  # (count, 4): those made on trial, each as an alternating cycle
    piece_at: Int32s
    plans: Records
    buffer: Int32s


def empty_workspace(n: int) -> CrossoverWorkspace:
    order, position, piece_at, buffer = np.empty((4, n), np.int32)
    cuts, joins = np.empty(MOST_PIECES + 2, np.int32), np.empty((MOST_PIECES // 4, 4), np.int32)
    plans = np.empty(3, PIECES)
    return CrossoverWorkspace(
        ArrayTour(order, position), empty_cycles(n), cuts, joins, piece_at, plans, buffer
    )


@inline
def _next_node(links: Links, node: int, previous: int) -> int:
    """The neighbour that is not `previous`, found without a branch."""
    return links[np.uint32(node), 0] ^ links[np.uint32(node), 1] ^ previous


@helper
def _lay_out(links: Links, node: int, tour: ArrayTour) -> None:
    """Write the tour as an array that begins at `node`: from both ends, as two walks take the time of one."""
    n = len(links)
    low, high = node, as_int64(links[node, 0])
    before, after = high, low
    for place in range((n + 1) // 2):
        tour.order[place], tour.position[np.uint32(low)] = low, place
        tour.order[np.uint64(n - 1 - place)], tour.position[np.uint32(high)] = high, n - 1 - place
        before, low = low, _next_node(links, low, before)
        after, high = high, _next_node(links, high, after)


@helper
def _price(graph: TourGraph, state: PopulationState, member: int, cycle: Int32s) -> tuple[int, float]:
    """The gains, in cost and in entropy, from swapping a cycle's even edges for its odd ones."""
    gain, relief = 0, 0.0
    a = as_int64(cycle[-1])
    for index in range(len(cycle)):
        b = as_int64(cycle[index])
        row, frequency = state.neighbours[a], np.int32(0)  # 32 bits, so that the count is vectorised
        for slot in range(len(row)):
            frequency = np.int32(frequency + (row[slot] == cycle[index]))
        others = frequency - has_edge(state.donors[member], a, b)
        penalty = state.entropy_loss[others] * (state.scale[a] + state.scale[b])
        # The edges come from each tour in turn, so the sums change sign with each one.
        gain, relief = cost(graph, a, b) - gain, penalty - relief
        a = b
    return gain, relief


@helper
def _swap(links: Links, cycle: Int32s, way: int) -> None:
    """Replace the cycle's even edges by its odd ones, or with `way` −1 the odd by the even."""
    size = len(cycle)
    for index in range(size):
        step = -way if index & 1 else way
        node = cycle[index]
        old = cycle[index + step if index + step < size else 0]
        links[node, int(links[node, 0] != old)] = cycle[index - step if index - step < size else 0]


@helper
def _add_cuts(position: Int32s, cuts: Int32s, cycle: Int32s, count: int) -> int:
    """Enter the cycle's even edges in `cuts`. Return their number, or 0 if one joins the array's ends."""
    for index in range(0, len(cycle), 2):
        p, q = position[cycle[index]], position[cycle[index + 1]]
        if abs(p - q) == len(position) - 1:
            return 0
        cut = as_int64(max(p, q))
        if abs(p - q) == 1 and not holds(cuts, count, cut):
            insert_sorted(cuts, cuts, 0, count, cut, cut)
            count += 1
    return count


@helper
def _smallest_loop(links: Links, workspace: CrossoverWorkspace, count: int) -> int:
    """Trace the loops that the pieces form. Leave the smallest in `plans[0]`, and return its size."""
    order, position = workspace.tour
    smallest, pieces, loop = workspace.plans[0], workspace.plans[1], workspace.plans[2]
    for piece in range(count + 1):
        pieces.starts[piece] = workspace.cuts[piece - 1] if piece else 0
        pieces.stops[piece] = workspace.cuts[piece] if piece < count else len(order)
        workspace.piece_at[pieces.starts[piece]] = workspace.piece_at[pieces.stops[piece] - 1] = piece
    fewest = len(order) + 1
    for origin in range(count + 1):
        piece, place = origin, as_int64(pieces.starts[origin])
        size = loop.count = 0
        previous = as_int64(links[order[place], 0])
        while pieces.starts[piece] >= 0:
            end = pieces.starts[piece] + pieces.stops[piece] - 1 - place
            loop.starts[loop.count], loop.stops[loop.count] = place + (end < place), end + (end >= place)
            pieces.starts[piece] = -1  # traced
            loop.count += 1
            size += abs(end - place) + 1
            if end != place:
                previous = node_at(order, end - 1 if end > place else end + 1)
            node = node_at(order, end)
            previous, place = node, as_int64(position[_next_node(links, node, previous)])
            piece = as_int64(workspace.piece_at[place])
        if 0 < size < fewest:
            fewest = size
            copy_pieces(loop, smallest)
    return fewest


@helper
def _cheapest_join(
    graph: TourGraph,
    near: Int32s,
    links: Links,
    workspace: CrossoverWorkspace,
    lowest: int,
    effort: int,
    join: Int32s,
) -> bool:
    """Find the cheapest exchange, if any is under `lowest`, that joins the loop in `plans[0]` to another.

    Of a long loop only `effort` nodes are searched, shared out among its pieces.
    """
    order, position = workspace.tour
    loop, limit = workspace.plans[0], lowest
    for index in range(loop.count):
        start, stop = as_int64(loop.starts[index]), as_int64(loop.stops[index])
        floor = effort - effort // (loop.count - index)
        for place in range(min(start, stop), max(start, stop)):
            if effort < floor:
                break
            a, effort = node_at(order, place), effort - 1
            outside = 0  # a bit for each candidate that is not in this piece
            for slot in range(JOIN_CANDIDATES):
                there = place_of(position, node_at(near[a], slot))
                outside |= ((start > there) == (stop > there)) << slot
            if not outside:
                continue
            legs = cost(graph, a, node_at(links[a], 0)), cost(graph, a, node_at(links[a], 1))
            while outside:
                candidate = graph.candidates[a, lowest_bit(outside)]
                outside &= outside - 1
                if candidate.cost - max(legs[0], legs[1]) >= lowest:
                    break
                if piece_holding(loop, place_of(position, candidate.node)) >= loop.count:
                    effort -= _EFFORT_A_JOIN
                    lowest = _try_joins(graph, links, a, legs, candidate, lowest, join)
    return lowest < limit


@inline
def _try_joins(
    graph: TourGraph,
    links: Links,
    a: int,
    legs: tuple[int, int],
    candidate: Records,
    lowest: int,
    join: Int32s,
) -> int:
    """Note the cheapest exchange that adds this edge at `a`, if it is under `lowest`. Return the lowest."""
    c = candidate.node
    for other_side in range(2):
        d = node_at(links[np.uint64(c)], other_side)
        opening = candidate.cost - cost(graph, c, d)
        for side in range(2):
            b = node_at(links[a], side)
            price = opening + cost(graph, b, d) - legs[side]
            if price < lowest and not (is_fixed(graph, a, b) or is_fixed(graph, c, d)):
                lowest = price
                join[0], join[1], join[2], join[3] = b, a, c, d
    return lowest


@inline
def _try_cycle(
    graph: TourGraph,
    state: PopulationState,
    member: int,
    workspace: CrossoverWorkspace,
    cycle: Int32s,
    weight: float,
) -> None:
    """Swap the cycle's edges and join the loops that this leaves. Undo it all unless the member gains."""
    links = state.links[member]
    for index in range(len(cycle)):
        if has_edge(links, cycle[index - 1], cycle[index]) != (index & 1 == 1):
            return  # an earlier join changed this edge
    scale = state.scale[cycle[0]]
    slack = _SLACK * scale
    gain, entropy = _price(graph, state, member, cycle)
    relief = weight * entropy
    if gain + relief + slack <= 0 or len(cycle) >= 2 * MOST_PIECES:
        return
    exchange, cuts, joins = cycle, 0, 0
    while True:
        _swap(links, exchange, 1)
        cuts = _add_cuts(workspace.tour.position, workspace.cuts, exchange, cuts)
        if not 0 < cuts < MOST_PIECES:
            break
        size = _smallest_loop(links, workspace, cuts)
        if size == len(links):
            if gain + relief <= 0:
                break
            rearrange(workspace.tour, 0, workspace.plans[0], workspace.buffer)
            state.costs[member] -= gain
            return
        if joins == len(workspace.joins):
            break
        exchange = workspace.joins[joins]
        budget = gain + relief + slack
        effort = min(_LEAST_EFFORT + _EFFORT_A_SCALE * max(budget, 0) / (1 + scale), _MOST_EFFORT)
        if not _cheapest_join(graph, state.near, links, workspace, int(budget), int(effort), exchange):
            break
        more_gain, entropy = _price(graph, state, member, exchange)
        gain, relief, joins = gain + more_gain, relief + weight * entropy, joins + 1
    for undone in range(joins - 1, -1, -1):
        _swap(links, workspace.joins[undone], -1)
    _swap(links, cycle, -1)


@kernel
def cross(
    graph: TourGraph,
    state: PopulationState,
    workspace: CrossoverWorkspace,
    weights: Floats,
    begin: int,
    end: int,
) -> int:
    """Improve the members at these places of the ring, each with the edges of the one before it.

    The whole ring gets a generation for each entropy weight. A part of it gets one, which the caller ends.
    Return the number of cycles in the last.
    """
    total, cycles = 0, workspace.cycles
    for weight in weights:
        total = 0
        for place in range(begin, end):
            member, donor = state.ring[place], state.ring[place - 1]
            count = find_cycles(state.links[member], state.donors[donor], cycles, state.random[member])
            if count:
                _lay_out(state.links[member], below(state.random[member], len(state.scale)), workspace.tour)
            for number in range(count):
                cycle = cycles.nodes[cycles.starts[number] : cycles.starts[number + 1]]
                _try_cycle(graph, state, member, workspace, cycle, weight)
            total += count
        if end - begin == len(state.ring):
            end_generation(state)
    return total


@kernel
def end_generation(state: PopulationState) -> None:
    """Bring `donors`, `neighbours` and `best` up to date, and shuffle the ring."""
    shortest = 0
    for member in range(len(state.links)):
        new, old = state.links[member], state.donors[member]
        for node in range(len(new)):
            if (new[node, 0] != old[node, 0]) | (new[node, 1] != old[node, 1]):
                state.neighbours[node, 2 * member] = old[node, 0] = new[node, 0]
                state.neighbours[node, 2 * member + 1] = old[node, 1] = new[node, 1]
        shortest = member if state.costs[member] < state.costs[shortest] else shortest
        place = below(state.random[-1], member + 1)
        state.ring[member], state.ring[place] = state.ring[place], state.ring[member]
    if state.costs[shortest] < state.record[0]:
        state.record[0] = state.costs[shortest]
        _lay_out(state.links[shortest], as_int64(0), state.best)
