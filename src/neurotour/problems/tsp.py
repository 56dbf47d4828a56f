"""The problem of ordering stops, in all its shapes."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurotour.core.errors import InputError, UnsupportedError
from neurotour.core.types import Flags, Floats, Tour
from neurotour.problems import checks
from neurotour.problems.geometry import features
from neurotour.problems.geometry.paths import Paths
from neurotour.problems.geometry.roads import Roads
from neurotour.problems.metrics import METRICS, Metric
from neurotour.problems.source import Source

if TYPE_CHECKING:
    from neurotour.problems.geometry.streets import Weight

Shape = Literal[
    "a matrix without coordinates",
    "an open route",
    "one-way distances",
    "forbidden arcs",
    "fixed edges",
    "segments",
]


@dataclass(frozen=True, eq=False, repr=False)
class TSP:
    """Stops to put in order. Build one with a `from_…` method; it never changes afterwards.

    Exactly one of `points`, `segments` and `matrix` is set. `display` has coordinates that serve only to
    draw a matrix problem, and `source` whatever a reader keeps so that the user's rows can be written back.
    `paths` has the whole polylines of which the segments are the ends, `nodes` a graph's own object for each
    stop, and `roads` the durations, distances and map behind a matrix.
    """

    metric: str
    points: Floats | None = None
    segments: Floats | None = None
    matrix: Floats | None = None
    names: Sequence[str] | None = None
    directed: bool = False
    closed: bool = True
    start: int | None = None
    end: int | None = None
    fixed_edges: NDArray[np.int64] = field(default_factory=lambda: np.empty((0, 2), np.int64))
    title: str | None = None
    unit: str | None = None
    display: Floats | None = None
    source: Source | None = None
    paths: Paths | None = None
    nodes: Sequence[Hashable] | None = None
    roads: Roads | None = None

    @classmethod
    def from_points(
        cls, xy: ArrayLike, metric: str | None = None, names: Sequence[Any] | None = None
    ) -> Self:
        """A row for each stop, with any number of columns.

        The metric is euclidean by default, or manhattan, chebyshev, cosine, correlation or one of TSPLIB's.
        With cosine, correlation or more than three columns, the problem holds the matrix of distances. An
        array that looks like a matrix, or like points on their side, needs its metric named. A data frame's
        index gives the names, if it holds text.
        """
        points = checks.points(xy, is_meant=metric is not None)
        metric = "euclidean" if metric is None else metric
        if names is None and hasattr(xy, "iloc"):
            index = list(getattr(xy, "index", ()))
            names = index if all(isinstance(label, str) for label in index) else None
        names = checks.names_for(names, len(points))
        is_angle = metric in features.ANGLES
        checks.check_coordinates(points, _metric("euclidean" if is_angle else metric), names)
        if is_angle or points.shape[1] > 3:
            return cls(metric, matrix=features.distances(points, metric, names), names=names)
        if points.shape[1] == 1:
            points = np.pad(points, [(0, 0), (0, 1)])
        return cls(metric, points=points, names=names, unit=METRICS[metric].unit)

    @classmethod
    def from_latlon(cls, latlon: ArrayLike, names: Sequence[Any] | None = None) -> Self:
        """Latitude and longitude in degrees. Lengths are great-circle kilometres."""
        return cls.from_points(latlon, "great-circle", names)

    @classmethod
    def from_matrix(cls, d: ArrayLike, names: Sequence[Any] | None = None, *, copy: bool = True) -> Self:
        """d[a, b] is the cost from a to b, and inf forbids that arc. The diagonal is ignored.

        A data frame's labels say which column belongs to which row, and are the names unless `names` are
        given. With `copy=False` an array of floats becomes the problem's own, and may be changed.
        """
        d, labels = checks.aligned_frame(d)
        matrix = checks.square_matrix(d, copy)
        names = checks.names_for(labels if names is None else names, len(matrix))
        checks.check_distances(matrix, names)
        return cls("matrix", matrix=matrix, names=names, directed=not checks.even_out(matrix))

    @classmethod
    def from_segments(
        cls, ends: ArrayLike, metric: str = "euclidean", names: Sequence[Any] | None = None
    ) -> Self:
        """Strokes that may be drawn either way, as (n, 2, 2) or (n, 2, 3). Only pen-up travel counts."""
        segments = checks.numbers(ends, "The segments")
        if segments.shape[1:] not in [(2, 2), (2, 3)]:
            raise InputError(f"The segments must have shape (n, 2, 2) or (n, 2, 3), not {segments.shape}.")
        names = checks.names_for(names, len(segments))
        checks.check_coordinates(segments, _metric(metric), names)
        return cls(metric, segments=segments, names=names, unit=METRICS[metric].unit)

    @classmethod
    def from_paths(
        cls, polylines: Iterable[Any], metric: str = "euclidean", names: Sequence[Any] | None = None
    ) -> Self:
        """Polylines to draw. Only pen-up travel counts, and a result's `polylines` are ready to plot.

        Each is an array of vertices, an array of complex numbers, or a Shapely line. An open one may be
        drawn either way. One that ends where it begins is a loop, and may start at any of its vertices.
        """
        paths = Paths.of(polylines)
        names = checks.names_for(names, len(paths))
        for extreme in (np.minimum, np.maximum):
            corners = extreme.reduceat(paths.vertices, paths.offsets[:-1])
            checks.check_coordinates(corners, _metric(metric), names)
        return replace(cls.from_segments(paths.ends(), metric, names), paths=paths)

    @classmethod
    def from_graph(
        cls, graph: Any, stops: Iterable[Hashable] | None = None, weight: "Weight" = "weight"
    ) -> Self:
        """Stops on a NetworkX or OSMnx graph, joined by shortest paths that may pass through any node.

        `stops` are nodes, by default all of them. `weight` is an attribute of the edges, a function as
        NetworkX takes it, or None to count edges. A result has the stops as `nodes`, and every node passed
        as `path`.
        """
        from neurotour.problems.geometry.streets import StreetGraph

        streets = StreetGraph(graph, weight)
        places = streets.numbers(stops)
        nodes = [streets.nodes[place] for place in places]
        xy = None if streets.xy is None else streets.xy[places]
        return replace(
            cls.from_matrix(streets.distances(places), nodes, copy=False),
            unit=streets.unit,
            display=None if streets.on_earth else xy,
            source=Source(lonlat=xy) if streets.on_earth else None,
            nodes=nodes,
            roads=Roads(map=streets, places=places),
        )

    def as_path(self, start: int | str | None = None, end: int | str | None = None) -> Self:
        """An open route. Each end is free, or a stop's index or name."""
        first, last = (None if stop is None else self.index(stop) for stop in (start, end))
        if first is not None and first == last and self.n > 1:
            return replace(self, closed=True, start=first, end=None)
        if isinstance(end, str):
            last = self.named(end)[-1]  # of a depot that is listed first and last
        return replace(self, closed=False, start=first, end=last)

    def as_tour(self, start: int | str | None = None) -> Self:
        """A closed tour, listed from `start`."""
        return replace(self, closed=True, start=None if start is None else self.index(start), end=None)

    def with_fixed_edges(self, pairs: ArrayLike) -> Self:
        """Each pair of indices is visited one after the other: in that order, if the matrix is one-way."""
        edges = checks.fixed_edges(pairs, self.n, self.directed, self.names)
        if self.segments is not None and len(edges):
            raise UnsupportedError("Segments cannot have fixed edges. Join such strokes into one.")
        return replace(self, fixed_edges=edges)

    def starting_at(self, starts: ArrayLike) -> Self:
        """The same paths, with each loop beginning at the given vertex. Open paths have 0."""
        if self.paths is None:
            raise UnsupportedError("Only a problem from TSP.from_paths has starting vertices.")
        paths = self.paths.starting_at(starts)
        return replace(self, paths=paths, segments=paths.ends())

    def subset(self, stops: ArrayLike) -> Self:
        """A closed tour of just these stops, numbered in this order, without fixed edges or a table."""
        kept = checks.indices(stops, self.n, "The choice of stops")

        def chosen(values: Any) -> Any:
            if values is None:
                return None
            return values[kept] if isinstance(values, np.ndarray) else [values[stop] for stop in kept]

        matrix, source = None if self.matrix is None else self.matrix[np.ix_(kept, kept)], self.source
        if source:
            source = replace(
                source, table=None, lonlat=chosen(source.lonlat), geometries=chosen(source.geometries)
            )
        return replace(
            self.as_tour().with_fixed_edges([]),
            **{name: chosen(getattr(self, name)) for name in ("points", "segments", "display", "nodes")},
            names=self.labels(kept),
            matrix=matrix,
            source=source,
            paths=self.paths and self.paths.subset(kept),
            roads=self.roads and self.roads.subset(kept),
        )

    @cached_property
    def n(self) -> int:
        return next(len(given) for given in (self.points, self.segments, self.matrix) if given is not None)

    def __len__(self) -> int:
        return self.n

    def __repr__(self) -> str:
        return f"TSP({', '.join([f'{self.n} stops', self.metric, *self.shapes])})"

    @cached_property
    def coordinates(self) -> Floats:
        """The points or segments in Cartesian space, where latitude and longitude are unit vectors."""
        given = self.points if self.segments is None else self.segments
        if given is None:
            raise UnsupportedError("A matrix has no coordinates.")
        return METRICS[self.metric].embed(given)

    @property
    def on_sphere(self) -> bool:
        return self.matrix is None and METRICS[self.metric].norm == "sphere"

    @property
    def has_loops(self) -> bool:
        return self.paths is not None and bool(self.paths.is_loop.any())

    @property
    def no_tour_advice(self) -> str:
        """A sentence to append to the news that there is no tour, if there is a better way to ask."""
        if self.nodes is None or self.roads is not None or self.matrix is None:
            return ""
        return " To pass through a node more than once, as on streets, use TSP.from_graph."

    @cached_property
    def shapes(self) -> tuple[Shape, ...]:
        """How this problem differs from a closed tour of points."""
        present: dict[Shape, Any] = {
            "a matrix without coordinates": self.matrix is not None,
            "an open route": not self.closed,
            "one-way distances": self.directed,
            "forbidden arcs": self.matrix is not None and self.matrix.max() == np.inf,
            "fixed edges": len(self.fixed_edges),
            "segments": self.segments is not None,
        }
        return tuple(shape for shape, holds in present.items() if holds)

    def require(self, method: str, supports: Collection[Shape] = (), most: int | None = None) -> None:
        """Refuse, by name, any shape that `method` does not support and any size past `most`."""
        if refused := [shape for shape in self.shapes if shape not in supports]:
            raise UnsupportedError(f"Method {method} does not take {' or '.join(refused)}. Use method auto.")
        if most is not None and self.n > most:
            raise UnsupportedError(
                f"Method {method} takes up to {most:,} stops, not {self.n:,}. Use method auto or flexmap."
            )

    def index(self, stop: int | str) -> int:
        """The index of a stop given by index or by name. Unnamed stops go by their index as text.

        A whole number that is one stop's index and another's name is refused. Of several stops with one
        name at one place, this is the first.
        """
        found = self.named(str(stop)) if self.names is not None or isinstance(stop, str) else []
        if isinstance(stop, Integral) and (not found or 0 <= int(stop) < self.n):
            index = int(checks.indices([int(stop)], self.n, "The choice of stop")[0])
            if found and index not in found:
                raise InputError(
                    f"{index} is the name of one stop and the index of another. Give the name as text: "
                    f"'{index}' for the first, or {self.labels([index])[0]!r} for the second."
                )
            return index
        if not found:
            first = str(self.labels(range(min(self.n, 5))))[1:-1]
            raise InputError(f"No stop is named {stop!r}. The names begin {first}.")
        if len(found) > 1 and (self.segments is not None or self.distance(found[0], found[1:]).any()):
            raise InputError(f"{len(found)} stops are named {stop!r}. Give the one you mean its own name.")
        return found[0]

    def named(self, name: str) -> list[int]:
        """The indices of all the stops that have this name."""
        return list(self._stops_by_name.get(name, ()))

    @cached_property
    def _stops_by_name(self) -> dict[str, list[int]]:
        stops: dict[str, list[int]] = {}
        for stop, label in enumerate(self.labels(range(self.n))):
            stops.setdefault(label, []).append(stop)
        return stops

    def labels(self, stops: ArrayLike) -> list[str]:
        chosen = np.asarray(stops).tolist()
        return list(map(str if self.names is None else self.names.__getitem__, chosen))

    def distance(self, a: ArrayLike, b: ArrayLike) -> Floats:
        """The cost from stops `a` to stops `b`, which broadcast. Segments count as drawn forwards."""
        tails, heads = np.asarray(a), np.asarray(b)
        if self.matrix is not None:
            return self.matrix[tails, heads]
        leave = enter = self.coordinates
        if self.segments is not None:
            leave, enter = leave[:, 1], enter[:, 0]
        return METRICS[self.metric].between(leave.take(tails, axis=0), enter.take(heads, axis=0))

    def distance_matrix(self) -> Floats:
        """All n² costs with a zero diagonal, for the small problems that networks of n² neurons take."""
        stops = np.arange(self.n)
        matrix = self.distance(stops[:, None], stops)
        np.fill_diagonal(matrix, 0.0)
        return matrix

    def legs(self, tour: Tour, reversed: ArrayLike | None = None) -> Floats:
        """The cost of each leg of a valid tour: n of them if it is closed, and n − 1 if not."""
        tails, heads = tour, np.concatenate((tour[1:], tour[:1]))
        if not self.closed or (self.n == 1 and self.segments is None):
            tails, heads = tails[:-1], heads[:-1]
        if self.segments is None or reversed is None:
            return self.distance(tails, heads) if len(tails) or not self.closed else np.zeros(1)
        backwards = np.asarray(reversed, dtype=bool).astype(np.int64)
        if backwards.shape != (self.n,):
            raise InputError(f"`reversed` needs one flag for each of the {self.n} segments.")
        ends = self.coordinates
        return METRICS[self.metric].between(ends[tails, 1 - backwards[tails]], ends[heads, backwards[heads]])

    def line(self, stops: ArrayLike) -> Floats | None:
        """The x and y along the roads that lead past these stops in turn, or None if they are not known.

        On Earth, x is the longitude. A problem from a routing server asks that server, once for each route.
        """
        if self.roads is None or self.roads.map is None or self.roads.places is None:
            return None
        return self.roads.map.line(self.roads.places[checks.indices(stops, self.n, "The route")])

    def length(self, tour: ArrayLike, reversed: ArrayLike | None = None) -> float:
        """The length of any order of all stops. Segments are drawn forwards unless `reversed` says not."""
        return float(self.legs(checks.permutation(tour, self.n, self.names), reversed).sum())

    def check(self, tour: ArrayLike, allow_forbidden: bool = False) -> Tour:
        """The tour as an array. Raises `InputError` unless it keeps to the ends, fixed edges and arcs."""
        order = checks.permutation(tour, self.n, self.names)
        for wanted, found, verb in [(self.start, order[0], "start"), (self.end, order[-1], "end")]:
            if not self.closed and wanted not in (None, found):
                raise InputError(f"The route must {verb} at {checks.label(self.names, wanted or 0)}.")
        if len(self.fixed_edges):
            following = np.full(self.n, -1)
            following[order[:-1]] = order[1:]
            following[order[-1]] = order[0] if self.closed else -1
            a, b = self.fixed_edges.T
            kept = (following[a] == b) | ((following[b] == a) & (not self.directed))
            if not kept.all():
                raise InputError(f"The tour lacks the fixed edge {self._arc(*self.fixed_edges[~kept][0])}.")
        if allow_forbidden or self.matrix is None:
            return order
        if len(bad := np.flatnonzero(np.isinf(self.legs(order)))):
            arcs = ", and ".join(self._arc(order[leg], order[(leg + 1) % self.n]) for leg in bad[:4])
            raise InputError(f"The tour needs a forbidden arc: {arcs}.")
        return order

    def given_order(self) -> Tour:
        """The stops as they were given, with the chosen ends of an open route moved into place."""
        order = np.arange(self.n)
        if self.closed or self.n == 1:
            return order
        first = [] if self.start is None else [self.start]
        last = [] if self.end is None else [self.end]
        return np.concatenate([first, np.delete(order, first + last), last]).astype(np.int64)

    def canonical(self, tour: Tour, reversed: Flags | None = None) -> tuple[Tour, Flags | None]:
        """The one way to write this tour: from its start, and in a set direction where both cost the same."""
        if self.closed:
            first = int((tour == (self.start or 0)).argmax())
            tour = np.concatenate((tour[first:], tour[:first]))
        if self.directed or not (self.closed or (self.start is None and self.end is None)):
            return tour, reversed
        if self.closed and (tour[min(1, self.n - 1)] > tour[-1] if reversed is None else reversed[tour[0]]):
            tour = np.concatenate((tour[:1], tour[:0:-1]))
        elif not self.closed and tour[0] > tour[-1]:
            tour = tour[::-1].copy()
        else:
            return tour, reversed
        return tour, None if reversed is None else ~reversed

    def _arc(self, a: int, b: int) -> str:
        return f"from {checks.label(self.names, a)} to {checks.label(self.names, b)}"


def _metric(name: str) -> Metric:
    if not isinstance(name, str) or name not in METRICS:
        raise InputError(
            f"There is no metric {name!r}. Choose from {', '.join(METRICS)}, "
            f"or for points also {' or '.join(features.ANGLES)}."
        )
    return METRICS[name]
