"""Edge assembly crossover (Nagata and Kobayashi, 2013), taking many cycles from one donor.

The child tries each alternating cycle in turn: it swaps its own edges for the donor's, joins any loops
that this leaves by the cheapest exchanges of two edges, and keeps the child if its cost plus entropy
penalties falls. An edge's penalty grows with its frequency among the members, which keeps them varied.
"""

from typing import NamedTuple

import numpy as np

from neurotour.core.arrays import as_int64
from neurotour.core.jit import helper, inline, kernel
from neurotour.core.random import RandomState, below
from neurotour.core.types import Floats, Int32s, Int64s
from neurotour.tours.graph.costs import Costs, TourGraph, cost
from neurotour.tours.search.cycles import Links, find_cycles, has_edge
from neurotour.tours.search.joins import CrossoverWorkspace, add_cuts, cheapest_join, next_node, smallest_loop
from neurotour.tours.search.pieces import MOST_PIECES, ArrayTour, rearrange

# The search for a join looks at this many nodes of a loop. A cycle that gains more is likelier to afford a
# join, so it gets more for each multiple of the local scale that it gains.
_LEAST_EFFORT, _EFFORT_A_SCALE, _MOST_EFFORT = 60, 600, 3000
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


@helper
def _lay_out(links: Links, node: int, tour: ArrayTour) -> None:
    """Write the tour as an array that begins at `node`: from both ends, as two walks take the time of one."""
    n = len(links)
    low, high = node, as_int64(links[node, 0])
    before, after = high, low
    for place in range((n + 1) // 2):
        tour.order[place], tour.position[np.uint32(low)] = low, place
        tour.order[np.uint64(n - 1 - place)], tour.position[np.uint32(high)] = high, n - 1 - place
        before, low = low, next_node(links, low, before)
        after, high = high, next_node(links, high, after)


@helper
def _price(graph: TourGraph, state: PopulationState, member: int, cycle: Int32s) -> tuple[int, float]:
    """The gains, in cost and in entropy, from swapping a cycle's even edges for its odd ones."""
    gain, entropy = 0, 0.0
    a = as_int64(cycle[-1])
    for index in range(len(cycle)):
        b = as_int64(cycle[index])
        row, frequency = state.neighbours[a], np.int32(0)  # 32 bits, so that the count is vectorised
        for slot in range(len(row)):
            frequency = np.int32(frequency + (row[slot] == cycle[index]))
        others = frequency - has_edge(state.donors[member], a, b)
        loss = state.entropy_loss[others] * (state.scale[a] + state.scale[b])
        # The edges come from each tour in turn, so the sums change sign with each one.
        gain, entropy = cost(graph, a, b) - gain, loss - entropy
        a = b
    return gain, entropy


@helper
def _swap(links: Links, cycle: Int32s, way: int) -> None:
    """Replace the cycle's even edges by its odd ones, or with `way` −1 the odd by the even."""
    size = len(cycle)
    for index in range(size):
        step = -way if index & 1 else way
        node = cycle[index]
        old = cycle[index + step if index + step < size else 0]
        links[node, int(links[node, 0] != old)] = cycle[index - step if index - step < size else 0]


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
        cuts = add_cuts(workspace.tour.position, workspace.cuts, exchange, cuts)
        if not 0 < cuts < MOST_PIECES:
            break
        size = smallest_loop(links, workspace, cuts)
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
        if not cheapest_join(graph, state.near, links, workspace, int(budget), int(effort), exchange):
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
