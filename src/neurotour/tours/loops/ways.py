"""The ways to draw each path, and the best ones for a given order.

A loop has a way for each vertex, at which it both begins and ends. An open path has two: forwards and
backwards.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurotour.core.jit import inline, kernel
from neurotour.core.types import Floats, Int64s, Tour
from neurotour.problems.metrics import METRICS
from neurotour.problems.tsp import TSP
from neurotour.tours.graph.costs import CHEBYSHEV, EUCLIDEAN, MANHATTAN, Records

Point = tuple[float, float, float]
WIDTH = 12  # ways of each path that one pass compares. The time grows with its square
_NORMS = {"manhattan": MANHATTAN, "chebyshev": CHEBYSHEV}  # on a sphere, chords stand in for arcs
# A path's `count` ways begin at the points from `first` on. They lie from `inner` to `outer` from x, y, z.
_PATH = np.dtype(
    [(name, np.float64) for name in ("x", "y", "z", "inner", "outer")]
    + [(name, np.int64) for name in ("first", "count", "is_open")]
)


class PathGeometry(NamedTuple):
    points: Floats  # (m, 3)
    paths: Records
    norm: int


def drawing_of(problem: TSP) -> PathGeometry:
    given, metric = problem.paths, METRICS[problem.metric]
    assert given is not None
    firsts, lasts = given.offsets[:-1], given.offsets[1:] - 1
    paths = np.zeros(problem.n, _PATH)
    paths["is_open"], paths["count"] = ~given.is_loop, np.where(given.is_loop, lasts - firsts, 2)
    counts = paths["count"]
    paths["first"] = first = counts.cumsum() - counts
    vertices = np.arange(counts.sum()) + (firsts - first).repeat(counts)
    vertices[first[~given.is_loop] + 1] = lasts[~given.is_loop]
    embedded = metric.embed(given.vertices.take(vertices, axis=0))
    points = np.pad(embedded, [(0, 0), (0, 3 - embedded.shape[1])])
    centres = (np.minimum.reduceat(points, first) + np.maximum.reduceat(points, first)) / 2
    paths["x"], paths["y"], paths["z"] = centres.T
    radii = METRICS[metric.norm if metric.norm in _NORMS else "euclidean"].between(
        points, centres.repeat(counts, axis=0)
    )
    paths["inner"], paths["outer"] = np.minimum.reduceat(radii, first), np.maximum.reduceat(radii, first)
    return PathGeometry(points, paths, _NORMS.get(metric.norm, EUCLIDEAN))


@inline
def distance(norm: int, a: Point, b: Point) -> float:
    dx, dy, dz = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    if norm == EUCLIDEAN:
        return math.sqrt(dx * dx + dy * dy + dz * dz)
    return abs(dx) + abs(dy) + abs(dz) if norm == MANHATTAN else max(abs(dx), abs(dy), abs(dz))


@inline
def entry(points: Floats, path: Any, way: int) -> Point:
    at = np.uint64(path.first + way)
    return points[at, 0], points[at, 1], points[at, 2]


@inline
def exit_of(points: Floats, path: Any, way: int) -> Point:
    return entry(points, path, way ^ path.is_open)


def with_best_ways(drawing: PathGeometry, tour: Tour, ways: Int64s, closed: bool, spacing: float) -> Int64s:
    """Ways that make this order no longer, by dynamic programming over `WIDTH` of each path's ways.

    They lie around the present one. At a `spacing` of 1 they span the whole loop, and at 0 they are adjacent.
    A closed tour keeps the way of its first path.
    """
    counts = drawing.paths["count"][tour, None]
    steps = np.maximum(1, np.ceil(counts * spacing / WIDTH)).astype(np.int64)
    offsets = np.roll(np.arange(WIDTH) - WIDTH // 2, -(WIDTH // 2))  # 0 comes first, so it wins ties
    options = (ways[tour, None] + steps * np.where(counts > WIDTH, offsets, np.arange(WIDTH))) % counts
    widths = np.minimum(counts[:, 0], WIDTH)
    widths[0] = 1 if closed else widths[0]
    chosen = np.empty_like(ways)
    _choose(
        drawing,
        tour,
        options,
        widths,
        closed,
        np.zeros((2, WIDTH)),
        np.empty(options.shape, np.uint8),
        chosen,
    )
    return chosen


@kernel
def _choose(
    drawing: PathGeometry,
    tour: Tour,
    options: Int64s,
    widths: Int64s,
    closed: bool,
    lengths: Floats,
    came_from: NDArray[np.uint8],
    chosen: Int64s,
) -> None:
    """The rows of `lengths` take turns to hold the least travel to reach each option of a path."""
    points, paths, n = drawing.points, drawing.paths, len(tour)
    for step in range(1, n + closed):  # a closed tour takes one more step, back to its first path
        here = step % n
        path, previous = paths[tour[here]], paths[tour[step - 1]]
        for option in range(widths[here]):
            arrival, least, best = entry(points, path, options[here, option]), np.inf, 0
            for earlier in range(widths[step - 1]):
                departure = exit_of(points, previous, options[step - 1, earlier])
                length = lengths[(step - 1) & 1, earlier] + distance(drawing.norm, departure, arrival)
                if length < least:
                    least, best = length, earlier
            lengths[step & 1, option], came_from[here, option] = least, best
    best = 0
    for option in range(widths[n - 1]):
        best = option if lengths[(n - 1) & 1, option] < lengths[(n - 1) & 1, best] else best
    if closed:
        best = came_from[0, 0]
    for step in range(n - 1, -1, -1):
        chosen[tour[step]] = options[step, best]
        best = came_from[step, best]
