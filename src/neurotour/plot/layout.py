"""Where each stop goes on a flat picture, and the lines between them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neurotour.core.types import Floats, Int64s
from neurotour.io.export.itinerary import lonlat, places
from neurotour.io.formats.geojson import vertices
from neurotour.io.source import source_of
from neurotour.problems.tsp import TSP
from neurotour.results.plan import PlanResult
from neurotour.results.tour import TourResult

Drawable = TourResult | PlanResult

MOST_LABELS = 100  # past this many stops, names would cover the route
_LANDMARKS = 200  # more place a matrix's stops a little better, at a cost that grows with their cube
_SAMPLE = 1000  # rows; so many show the main axes of any number
_GAP = np.full((1, 2), np.nan)  # parts one line from the next
_OBLIQUE = np.array([[0.92, -0.19], [0.38, 0.46], [0.0, 0.87]])  # turned by about 22° and tilted by 30°
_POLAR_LATITUDE = 55  # stops that surround a pole, all beyond this, are seen from above it
_STEEPEST_LATITUDE = 85  # the stretch of a map grows without limit towards the pole
_FLATTEST = 0.3  # the least ratio of a view's short side to its long one


class Projection(NamedTuple):
    """`xy` is (n, 2), or (n, 2, 2) for segments. A unit of y is drawn `aspect` times as long as one of x."""

    xy: Floats
    aspect: float = 1.0
    degrees: bool = False  # whether x and y are longitude and latitude; x may run past 180
    note: str | None = None  # how the positions came about, if they are not the user's own
    flatten: Callable[[Floats], Floats] = np.asarray  # places further points, such as those of a road
    west: float = 0.0  # the longitude of a map's left edge


class Drawing(NamedTuple):
    """`stops` are in visiting order. `travel` and the segments' `strokes` are lines parted by rows of NaN.

    A plan has a line for each of its `routes`, and its `stops` are in the order given.
    """

    projection: Projection
    stops: Floats
    last: Floats
    travel: Floats
    strokes: Floats = np.empty((0, 2))
    routes: tuple[Floats, ...] = ()


def stops_of(result: Drawable) -> TSP:
    return result.problem.stops if isinstance(result, PlanResult) else result.problem


def project(problem: TSP) -> Projection:
    if (on_earth := lonlat(problem)) is not None:
        return _map(on_earth)
    given = places(problem)
    if given is None:
        assert problem.matrix is not None
        return Projection(_from_distances(problem.matrix), note="positions estimated from the distances")
    if given.shape[-1] == 1:
        return Projection(np.column_stack((given, np.zeros(len(given)))))
    if given.shape[-1] > 3:
        return Projection(
            _principal_components(problem.coordinates), note="the first two principal components"
        )
    if given.shape[-1] == 3 and np.ptp(given[..., 2]) > 0:
        return Projection(given @ _OBLIQUE, note="3D, seen at an angle", flatten=lambda xyz: xyz @ _OBLIQUE)
    return Projection(given[..., :2], flatten=lambda points: points[..., :2])


def _principal_components(points: Floats) -> Floats:
    centred = points - points.mean(axis=0)
    axes = np.linalg.svd(centred[:: len(points) // _SAMPLE + 1], full_matrices=False)[2]
    return centred @ np.resize(axes, (2, points.shape[1])).T  # a single point has a single axis


def _map(on_earth: Floats) -> Projection:
    """Longitude against latitude, cut at the widest gap between stops, or a view from above a pole."""
    lon, lat = on_earth[..., 0], on_earth[..., 1]
    around = np.sort((lon.ravel() + 180) % 360 - 180)
    gaps = np.diff(around, prepend=around[-1] - 360)  # the first spans the date line
    north, south = lat.min() > _POLAR_LATITUDE, lat.max() < -_POLAR_LATITUDE
    if gaps.max() < 180 and (north or south):

        def from_above(points: Floats) -> Floats:
            radius, angle = 90 - np.abs(points[..., 1]), np.radians(points[..., 0])
            return np.stack([radius * np.sin(angle), radius * np.cos(angle) * (-1 if north else 1)], axis=-1)

        note = f"seen from above the {'North' if north else 'South'} Pole"
        return Projection(from_above(on_earth), note=note, flatten=from_above)
    # A world map keeps its usual edges, unless another gap is far wider than the date line's.
    cut = int(gaps.argmax()) if gaps.max() > 2 * gaps[0] + 20 else 0
    west = around[cut] - gaps[cut] / 2
    middle = min(abs(lat.min() + lat.max()) / 2, _STEEPEST_LATITUDE)

    def unrolled(points: Floats) -> Floats:
        return np.stack([(points[..., 0] - west) % 360 + west, points[..., 1]], axis=-1)

    return Projection(
        unrolled(on_earth), 1 / np.cos(np.radians(middle)), degrees=True, flatten=unrolled, west=west
    )


def _from_distances(matrix: Floats) -> Floats:
    """Landmark scaling (de Silva and Tenenbaum, 2004), with forbidden arcs bridged by shortest paths."""
    n = len(matrix)
    landmarks = np.linspace(0, n - 1, min(n, _LANDMARKS)).astype(np.int64)
    distances = np.abs(np.minimum(matrix[landmarks], matrix[:, landmarks].T))
    if np.isinf(distances).any():
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        allowed = np.where(np.isinf(matrix), 0.0, np.abs(matrix) + 1e-300)  # to SciPy, 0 means no arc
        distances = dijkstra(csr_array(allowed), directed=False, indices=landmarks)
    widest = distances.max(where=np.isfinite(distances), initial=0.0) or 1.0
    squares = (np.minimum(distances, widest) / widest) ** 2

    # Classical scaling places the landmarks, and every stop then follows from its distances to them.
    among = squares[:, landmarks]
    centred = among - among.mean(axis=0) - among.mean(axis=1)[:, None] + among.mean()
    values, vectors = np.linalg.eigh(-0.5 * centred)
    if n < 3 or values[-1] < 1e-9:  # the distances say nothing, so the stops go on a circle
        angles = np.arange(n) * 2 * np.pi / n
        return np.stack([np.cos(angles), np.sin(angles)], axis=1)
    largest = [-1, -2]
    axes = vectors[:, largest] / np.sqrt(np.maximum(values[largest], 1e-9))
    return -0.5 * (squares - among.mean(axis=1)[:, None]).T @ axes


def drawing(result: Drawable, along_roads: bool = False) -> Drawing:
    """With `along_roads`, lines follow the roads where those are known, which may ask a routing server."""
    problem = stops_of(result)
    projection = project(problem)

    def line_past(stops: Int64s) -> Floats:
        road = problem.line(stops) if along_roads and len(stops) > 1 else None
        return _wrapped(projection.xy[stops] if road is None else projection.flatten(road), projection)

    if isinstance(result, PlanResult):
        routes = tuple(line_past(itinerary.path) for itinerary in result.itineraries)
        travel = np.concatenate([_GAP, *(part for route in routes for part in (route, _GAP))])
        return Drawing(projection, projection.xy, projection.xy[-1], travel, routes=routes)
    if problem.segments is not None:
        return _strokes(result, projection)
    visited = projection.xy[result.tour]
    stops = np.append(result.tour, result.tour[0]) if problem.closed else result.tour
    return Drawing(projection, visited, visited[-1], line_past(stops))


def _strokes(result: TourResult, projection: Projection) -> Drawing:
    problem, visited = result.problem, projection.xy[result.tour]
    if result.reversed is not None:
        visited = np.where(result.reversed[result.tour, None, None], visited[:, ::-1], visited)
    starts, ends = visited[:, 0], visited[:, 1]
    moves = np.stack([ends, np.roll(starts, -1, axis=0)], axis=1)
    travel = _parted(moves if problem.closed else moves[:-1])
    strokes = _parted(visited)
    if problem.paths is not None:
        points = problem.paths.vertices[:, ::-1] if problem.on_sphere else problem.paths.vertices
        strokes = np.insert(projection.flatten(points), problem.paths.offsets[1:], np.nan, axis=0)
    elif (shapes := source_of(problem).geometries) is not None and not projection.note:
        corners = [vertex[:2] for shape in shapes for vertex in [*vertices(shape), _GAP[0]]]
        strokes = projection.flatten(np.array(corners, np.float64))
    return Drawing(projection, starts, ends[-1], _wrapped(travel, projection), _wrapped(strokes, projection))


def _parted(pairs: Floats) -> Floats:
    return np.concatenate([pairs, np.full((len(pairs), 1, 2), np.nan)], axis=1).reshape(-1, 2)


def _wrapped(line: Floats, projection: Projection) -> Floats:
    """On a map, a leg that goes the short way round leaves by one edge and comes back by the other."""
    if not projection.degrees:
        return line
    at = np.flatnonzero(np.abs(np.diff(line[:, 0])) > 180)
    if not len(at):
        return line
    turn = np.sign(line[at, :1] - line[at + 1, :1]) * (360, 0)
    added = np.stack([line[at + 1] + turn, turn * np.nan, line[at] - turn], axis=1)
    return np.insert(line, np.repeat(at + 1, 3), added.reshape(-1, 2), axis=0)


def bounds(drawn: Drawing) -> tuple[Floats, Floats]:
    """The corners of a view that holds everything, with a margin, and is neither very flat nor very tall."""
    points = drawn.projection.xy.reshape(-1, 2)
    for line in (drawn.strokes, drawn.travel):
        # On a map of the world, lines may run on past the edge.
        if not (drawn.projection.degrees and np.ptp(points[:, 0]) > 90):
            points = np.concatenate([points, line])
    x, y = points.T
    low, high = np.array([np.nanmin(x), np.nanmin(y)]), np.array([np.nanmax(x), np.nanmax(y)])
    scale = np.array([1.0, drawn.projection.aspect])
    size = (high - low) * scale
    # Far from the origin, floats cannot tell the edges of a tiny view apart.
    magnitude = np.abs(high).max()
    longest = max(size.max(), 1e-9 * magnitude) if size.any() else max(1.0, 0.01 * magnitude)
    margin = 0.06 if len(drawn.stops) <= MOST_LABELS else 0.03  # labels need the room
    half = (np.maximum(size, _FLATTEST * longest) / 2 + margin * longest) / scale
    return (low + high) / 2 - half, (low + high) / 2 + half
