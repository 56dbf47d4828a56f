"""Local search on a whole tour, by threads that each take a window of it.

A move within a window rewrites only that window, so its cost does not grow with the tour. How a tour is
cut depends on its size and the seed alone, so any number of threads gives the same result.
"""

from collections.abc import Iterator

import numpy as np

from neurotour._run import Run
from neurotour.core.random import RandomState, stream
from neurotour.core.types import Flags, Int32s
from neurotour.tours.graph.costs import TourGraph
from neurotour.tours.search.best_first import empty_frontier
from neurotour.tours.search.kicks import NodeQueue, improve
from neurotour.tours.search.moves import EXCHANGE, Effort, Window
from neurotour.tours.search.pieces import PIECES, ArrayTour

_WORK_A_SLICE = 100_000  # about 3 ms


def array_tour(order: Int32s, turn: int = 0) -> ArrayTour:
    """A fresh copy of the tour that begins `turn` places in."""
    order = np.concatenate((order[turn:], order[:turn]))
    position = np.empty_like(order)
    position[order] = np.arange(len(order), dtype=np.int32)
    return ArrayTour(order, position)


def unsettled(n: int) -> ArrayTour:
    """A stand-in for `kept` that has no two nodes side by side, so that moves start from every edge."""
    return ArrayTour(np.empty(0, np.int32), np.zeros(n, np.int32))


def search_window(
    graph: TourGraph,
    tour: ArrayTour,
    span: range,
    kept: ArrayTour,
    waiting: Flags,
    effort: Effort,
    work: float,
    random: RandomState,
    run: Run,
) -> int:
    """Make moves from the `waiting` nodes until none is left, or kick for `work`. Return the gain."""
    nodes = tour.order[span.start : span.stop]
    woken = nodes[waiting[nodes]]
    ring, buffer = np.empty((2, len(nodes) + effort.cuts), np.int32)
    ring[: len(woken)] = woken
    queue = NodeQueue(ring, np.array([0, len(woken)]), waiting)
    done, changed = np.zeros(1, np.int64), np.zeros(2, np.int64)
    exchanges = np.empty(2 * graph.candidates.shape[1] * (1 + effort.breadth), EXCHANGE)
    window = Window(tour, span.start, span.stop - 1, np.zeros(1, PIECES), exchanges, buffer, done, changed)
    frontier = empty_frontier(len(waiting), effort) if effort.is_best_first else None
    gain = 0
    while (work > 0 if effort.cuts else queue.cursor[0] < queue.cursor[1]) and not run.stopping():
        gain += improve(graph, window, kept, queue, effort, frontier, random, int(min(work, _WORK_A_SLICE)))
        work -= done[0]
    return gain


def sweep(
    graph: TourGraph,
    order: Int32s,
    windows: int,
    waiting: Flags,
    effort: Effort,
    work: float,
    seed: int,
    run: Run,
) -> Iterator[tuple[Int32s, int]]:
    """Turn the tour at random and search each window once, with `work` a node if kicking.

    As each window is done, yield the tour so far and the window's gain.
    """
    n = len(order)
    tour = array_tour(order, int(stream(seed)[0]) % n)
    settled = tour.order.copy()
    kept = ArrayTour(settled.copy(), tour.position.copy()) if effort.cuts else unsettled(n)
    spans = [range(n * index // windows, n * (index + 1) // windows) for index in range(windows)]

    def search(span: range) -> int:
        random = stream(seed, span.start)
        return search_window(graph, tour, span, kept, waiting, effort, work * len(span), random, run)

    for span, gain in zip(spans, run.share(search, spans, light=windows == 1), strict=True):
        settled[span.start : span.stop] = tour.order[span.start : span.stop]
        yield settled, gain
