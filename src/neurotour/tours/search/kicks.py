"""Iterated local search on a window: kick the tour, repair it with moves, and undo unless it gained."""

from typing import NamedTuple

import numpy as np

from neurotour.core.arrays import as_int64, insert_sorted
from neurotour.core.jit import helper, inline, kernel
from neurotour.core.random import RandomState, below
from neurotour.core.types import Flags, Int32s, Int64s
from neurotour.tours.graph.costs import TourGraph, cost, is_fixed
from neurotour.tours.search.best_first import Frontier, find_move_best_first
from neurotour.tours.search.moves import Effort, Window, find_move
from neurotour.tours.search.pieces import ArrayTour, holds, node_at, rearrange

_LONGEST_WALK = 30  # candidate edges, from one cut of a kick to the next. Longer walks make wider kicks
_TRIES_A_CUT = 4  # walks, since one may end at a fixed edge or at a cut already made
# Work is counted in exchanges tried. These are the rough equivalents of the other steps.
_WORK_A_KICK = 20
_NODES_MOVED_A_WORK = 32


class NodeQueue(NamedTuple):
    """The nodes at which a move may exist, first in first out. `cursor` counts those taken and put."""

    ring: Int32s
    cursor: Int64s
    waiting: Flags


@inline
def _push(queue: NodeQueue, node: int) -> None:
    if not queue.waiting[node]:
        queue.waiting[node] = True
        queue.ring[queue.cursor[1] % len(queue.ring)] = node
        queue.cursor[1] += 1


@inline
def _pop(queue: NodeQueue) -> int:
    node = as_int64(queue.ring[queue.cursor[0] % len(queue.ring)])
    queue.cursor[0] += 1
    queue.waiting[node] = False
    return node


@helper
def _carry_out(window: Window, queue: NodeQueue) -> None:
    """Make the planned move or kick, and wake the nodes at the edges that it changes."""
    plan = window.plans[0]
    for piece in range(plan.count):
        start, stop = plan.starts[piece], plan.stops[piece]
        for end in (as_int64(min(start, stop)), max(start, stop) - 1):
            if window.low < end < window.high:
                _push(queue, as_int64(window.tour.order[end]))
    begin, end = rearrange(window.tour, window.low, plan, window.buffer)
    window.changed[0], window.changed[1] = min(window.changed[0], begin), max(window.changed[1], end)
    window.work[0] += (end - begin) // _NODES_MOVED_A_WORK


@inline
def _choose_cuts(graph: TourGraph, window: Window, most: int, random: RandomState) -> int:
    """Walk over candidates to edges that lie close together. List their first positions in the buffer."""
    order, position, cuts, count = window.tour.order, window.tour.position, window.buffer, 0
    node = node_at(order, window.low + below(random, window.high - window.low))
    walk = 1 + below(random, _LONGEST_WALK)
    for _ in range(_TRIES_A_CUT * most):
        cut = position[node] + below(random, 2)
        is_inside = window.low < cut <= window.high
        may_cut = is_inside and not is_fixed(graph, node_at(order, cut - 1), node_at(order, cut))
        if may_cut and not holds(cuts, count, cut):
            insert_sorted(cuts, cuts, 0, count, cut, cut)
            count += 1
            if count == most:
                break
        for _ in range(walk):
            other = graph.candidates[node, below(random, graph.candidates.shape[1])].node
            if other == node and graph.nodes[node].mate >= 0:  # an empty slot leads along the fixed edge
                other = graph.nodes[node].mate
            if window.low <= position[other] <= window.high:
                node = other
    return count


@inline
def _plan_kick(graph: TourGraph, window: Window, count: int) -> int:
    """Plan to put the pieces between the chosen cuts in the opposite order. Return the gain.

    Four cuts make a double bridge, which no sequential move can make.
    """
    order, cuts, plan = window.tour.order, window.buffer, window.plans[0]
    plan.count = count + 1
    plan.starts[0], plan.stops[0] = window.low, cuts[0]
    plan.starts[count], plan.stops[count] = cuts[count - 1], window.high + 1
    for index in range(1, count):
        plan.starts[index], plan.stops[index] = cuts[count - 1 - index], cuts[count - index]
    gain = 0
    for index in range(count):
        end, start = plan.stops[index] - 1, as_int64(plan.starts[index + 1])
        gain += cost(graph, node_at(order, end), node_at(order, end + 1))
        gain -= cost(graph, node_at(order, end), node_at(order, start))
    return gain


@inline
def _keep_or_undo(window: Window, kept: ArrayTour, gain: int) -> int:
    """End a kick. One that ties is kept, so that the search drifts across plateaus. Return what is gained."""
    source, target = (window.tour, kept) if gain >= 0 else (kept, window.tour)
    for place in range(window.changed[0], window.changed[1]):
        node = source.order[np.uint64(place)]
        target.order[np.uint64(place)] = node
        target.position[np.uint32(node)] = place
    return max(gain, 0)


@kernel
def improve(
    graph: TourGraph,
    window: Window,
    kept: ArrayTour,
    queue: NodeQueue,
    effort: Effort,
    frontier: Frontier | None,
    random: RandomState,
    work: int,
) -> int:
    """Make moves until the queue is empty, or kick, until about `work` is done. Return the gain.

    No move starts from an edge of `kept`, since such a search has most likely failed before. When
    kicking, `kept` must equal the tour, and holds it as it was before the current kick. The kernel is
    compiled apart for a `frontier` and for None, so that most problems never wait for the wider search.
    """
    # Moves are sought here and not in a helper, as each level of calls above them takes a second to compile.
    total = window.work[0] = 0
    is_kicking = effort.cuts > 0
    while window.work[0] < work:
        gain = 0
        if is_kicking:
            window.work[0] += _WORK_A_KICK
            cuts = _choose_cuts(graph, window, effort.cuts, random)
            if cuts < 3:  # fewer leave no two pieces to swap
                continue
            window.changed[0], window.changed[1] = window.high, window.low
            gain = _plan_kick(graph, window, cuts)
            _carry_out(window, queue)
        while queue.cursor[0] < queue.cursor[1] and (is_kicking or window.work[0] < work):
            t1 = _pop(queue)
            p1 = as_int64(window.tour.position[t1])
            for p2 in range(p1 - 1, p1 + 2, 2):  # the edge on each side
                if not window.low <= p2 <= window.high:
                    continue
                t2 = node_at(window.tour.order, p2)
                if abs(kept.position[t1] - kept.position[t2]) == 1 or is_fixed(graph, t1, t2):
                    continue
                if frontier is None:
                    found = find_move(graph, window, p1, p2, effort)
                else:
                    found = find_move_best_first(graph, window, frontier, p1, p2, effort)
                if found:
                    _carry_out(window, queue)
                    gain += found
                    break
        if not is_kicking:
            return gain
        total += _keep_or_undo(window, kept, gain)
    return total
