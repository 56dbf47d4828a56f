"""A fleet's plans in files."""

import functools
import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from neurotour.core.errors import InputError
from neurotour.core.types import Int64s
from neurotour.io.atomic import FilePath
from neurotour.io.export import maps, writing
from neurotour.io.export.escape import printable, without_formula_guard
from neurotour.io.fleets.depots import key_of, without_return
from neurotour.io.fleets.groups import FleetGroups, Groups, with_strays
from neurotour.io.formats import gpx, jsons, tsplib, xlsx
from neurotour.io.formats.geojson import ROUTE
from neurotour.io.saved.rows import saved_table, stops_listed, stops_named
from neurotour.io.source import source_of
from neurotour.io.tables.cells import spelt_alike
from neurotour.io.tables.table import Table
from neurotour.io.text import Content, naming, read_bytes, shown
from neurotour.io.vrp import VRP
from neurotour.problems import checks
from neurotour.problems.tsp import TSP
from neurotour.problems.vehicles import Vehicle
from neurotour.problems.vrp import FleetProblem
from neurotour.results.checker import check_plan
from neurotour.results.plan import PlanResult

_SOLUTION = re.compile(r"^\s*Route\s*#?\s*\d+\s*:", re.M)
_ROUTE_HEADING = re.compile(r"(vehicle|route|van|truck|driver)(_\d+)?", re.I)


class SavedRoute(NamedTuple):
    name: str | None
    stops: Int64s
    is_whole: bool  # whether its start and its end are certainly among them


def read_plan(path: FilePath, problem: FleetProblem | TSP, by: Any = None) -> PlanResult:
    """The plan in a file, measured against a `VRP`. It is valid if it has no `violations` or `missed` stops.

    The file is one that `write` saved, a VRPLIB solution, or a table with a column of vehicles and one of the
    stops' names, whose rows are in visiting order. Against a `TSP` there are no limits to keep. With `by`,
    as for `solve_by`, each stop must be on a route of its own group.
    """
    with naming(path):
        return plan_in(Content(read_bytes(path)), problem, by)


def plan_in(content: Content, problem: FleetProblem | TSP, by: Any) -> PlanResult:
    if isinstance(problem, FleetProblem):
        if by is None:
            return _fitted(routes_in(content, problem.stops), problem)
        fleets = FleetGroups(problem, by)
        return with_strays(_of_fleets(routes_in(content, fleets.whole.stops), fleets), fleets.of_vehicle)
    if by is not None:
        groups = Groups(problem, by)
        return _of_groups(routes_in(content, groups.stops), groups)
    stops = without_return(problem, problem.start or 0)
    routes = [route for route in routes_in(content, stops) if len(route.stops)]
    if stops.start is None and stops.closed and routes and all(route.is_whole for route in routes):
        return _as_driven(routes, stops)
    return _fitted(routes, VRP(stops))


def holds_plan(content: Content, stops: TSP) -> bool:
    """Whether a file is a plan and not a tour, which may well have a vehicle among the user's columns."""
    if not xlsx.recognises(content):
        head = content.head
        if gpx.recognises(content) or tsplib.recognises(content):
            return maps.PLAN_MARK in head or writing.PLAN_MARK in head[:1000]
        if jsons.recognises(content):
            return bool(
                re.search(
                    r'"routes"\s*:|"properties":\s*\{\s*"(vehicle|route)(_\d+)?":[^{]*"order', content.text
                )
            )
        if _SOLUTION.search(head):
            return True
        if not re.search("vehicle|route|van|truck|driver", head, re.I):
            return False
    try:
        header = saved_table(content, stops).header
    except InputError:
        return False
    own = getattr(source_of(stops).table, "header", [])
    return any(_ROUTE_HEADING.fullmatch(name) and name not in own for name in header)


def routes_in(content: Content, stops: TSP) -> list[SavedRoute]:
    if not xlsx.recognises(content):
        if gpx.recognises(content):
            return _from_gpx(gpx.saved_routes(content), stops)
        if jsons.recognises(content):
            return _from_json(jsons.load(content.text), stops)
        if tsplib.recognises(content):
            returns = writing.OPEN_MARK not in content.head[:1000]
            tours = [np.append(tour, tour[:returns]) - 1 for tour in tsplib.parse_tours(content.text)]
            return _numbered(tours, stops, True)
        if _SOLUTION.search(content.head):
            return _numbered(_solution(content.text), stops, False)
    return _from_table(saved_table(content, stops), stops)


def _solution(text: str) -> Any:
    from vrplib.parse import parse_solution

    try:
        return parse_solution(text.replace("\t", " "))["routes"]
    except (ValueError, IndexError, AttributeError):
        raise InputError("Each route must be a line such as 'Route #1: 4 2 7'.") from None


def _numbered(routes: Any, stops: TSP, is_whole: bool, names: Any = None) -> list[SavedRoute]:
    return [
        SavedRoute(names and names[at], checks.indices(route, stops.n, f"Route {at + 1}").ravel(), is_whole)
        for at, route in enumerate(routes)
    ]


def _from_gpx(routes: list[tuple[str, list[dict[str, str]]]], stops: TSP) -> list[SavedRoute]:
    names = [name for name, _ in routes]
    sources = [[point.get("src", "") for point in points] for _, points in routes]
    if all(re.fullmatch(r"stop \d{1,9}", text) for texts in sources for text in texts):
        return _numbered([[int(text[5:]) for text in texts] for texts in sources], stops, True, names)
    visits = [[point.get("name", "") for point in points] for _, points in routes]
    return _numbered(_by_name(visits, stops), stops, True, names)


def _by_name(routes: list[list[str]], stops: TSP) -> list[Int64s]:
    found = stops_named(stops, [name for route in routes for name in route])
    return np.split(found, np.cumsum(list(map(len, routes)), dtype=np.int64))[:-1]


def _from_json(document: Any, stops: TSP) -> list[SavedRoute]:
    try:
        if isinstance(document, dict) and "features" in document:
            records = [feature["properties"] for feature in document["features"]]
            kept = [record for record in records if record.get("neurotour") != ROUTE["neurotour"]]
            return _from_table(Table.from_dicts(kept, "Feature"), stops)
        if isinstance(document, dict) and "itineraries" in document:
            paths, names = ([one[key] for one in document["itineraries"]] for key in ("path", "name"))
            return _numbered(paths, stops, True, list(map(str, names)))
        routes = document["routes"] if isinstance(document, dict) else document
        are_names = any(isinstance(stop, str) for route in routes for stop in route)
        return _numbered(_by_name(routes, stops) if are_names else routes, stops, False)
    except (TypeError, KeyError, AttributeError):
        raise InputError(
            'This JSON is no plan. Give {"routes": [...]}, with a list of stops for each.'
        ) from None


def _from_table(table: Table, stops: TSP) -> list[SavedRoute]:
    """Rows without a vehicle are the unserved. A column that the stops' own sheet has is the last choice."""
    source = source_of(stops)
    own = getattr(source.table, "header", [])
    found = [
        at for at, name in enumerate(table.header) if _ROUTE_HEADING.fullmatch(name) or name == source.by
    ]
    if not found:
        raise InputError("No column says which vehicle visits each stop. Give it the heading 'vehicle'.")
    column = min(found, key=lambda at: table.header[at] in own)
    rows = defaultdict(list)
    for row, name in enumerate(spelt_alike(list(map(without_formula_guard, table.names(column))))):
        rows[name].append(row)
    rows.pop("", None)
    listed = stops_listed(table, stops)
    is_ours = column == 0 and table.header[1:2] and re.fullmatch(r"order(_\d+)?", table.header[1])
    is_whole = bool(is_ours and "0" in table.names(1))  # `write` gives each start the number 0
    return [SavedRoute(name, listed[some], is_whole) for name, some in rows.items()]


def without_ends(path: Int64s, start: int | None, end: int | None) -> Int64s:
    """The visits. A row that was moved by hand may stand before the start or after the end."""
    path = np.delete(path, np.flatnonzero(path == start)[:1])
    return np.delete(path, np.flatnonzero(path == end)[-1:])


def _fitted(routes: list[SavedRoute], problem: FleetProblem) -> PlanResult:
    """Routes go to the vehicles that they name, or else to whichever suit them."""
    known = {printable(problem.vehicle_name(at)): at for at in range(len(problem.vehicles))}
    vehicles = [known.get(printable(route.name or ""), -1) for route in routes]
    if min(vehicles, default=0) >= 0 and len(known) == len(problem.vehicles):
        kinds = [problem.vehicles[vehicle] for vehicle in vehicles]
        visits = [
            without_ends(one.stops, kind.start, kind.end) for one, kind in zip(routes, kinds, strict=True)
        ]
        return check_plan(problem, visits, vehicles)
    is_depot = np.ones(problem.n, bool)
    is_depot[problem.clients] = False
    depots = [route.stops[is_depot[route.stops]].tolist() or [None] for route in routes]
    visits = [without_ends(one.stops, at[0], at[-1]) for one, at in zip(routes, depots, strict=True)]
    return check_plan(problem, visits)


def _as_driven(routes: list[SavedRoute], stops: TSP) -> PlanResult:
    """Whole routes with no limits, each with a vehicle that starts and ends where the file says."""
    paths = [route.stops.tolist() for route in routes]
    shared = np.bincount([stop for path in paths for stop in set(path)], minlength=stops.n) > 1
    ends = [
        path[-1] if len(path) > 1 and (path[-1] == path[0] or shared[path[-1]]) else None for path in paths
    ]
    visits = [path[1 : None if end is None else -1] for path, end in zip(paths, ends, strict=True)]
    key = functools.partial(key_of, stops)
    fleet = [
        Vehicle(start=key(path[0]), end=key(end), returns=end is not None, name=route.name)
        for route, path, end in zip(routes, paths, ends, strict=True)
    ]
    return check_plan(VRP(stops, vehicles=fleet, objective="distance"), visits, range(len(paths)))


def _of_groups(routes: list[SavedRoute], groups: Groups) -> PlanResult:
    """Routes go to the groups that they name, or else to those of their first visits."""
    named = {printable(group.name): group for group in groups.groups}
    owners = {stop: group for group in groups.groups for stop in group.members.tolist()}
    visits: dict[str, Int64s] = {}
    for route in routes:
        first = next((owners[stop] for stop in route.stops.tolist() if stop in owners), None)
        if (group := named.get(printable(route.name or ""), first)) is None:
            continue
        if group.name in visits:
            raise InputError(f"There are several routes for {shown(group.name)}.")
        stops = without_ends(route.stops, group.start, group.end)
        returns = group.start is None and len(stops) > 1 and stops[0] == stops[-1]
        visits[group.name] = stops[:-1] if returns else stops
    return groups.plan(visits)


def _of_fleets(routes: list[SavedRoute], fleets: FleetGroups) -> PlanResult:
    """Where a file names no vehicles, each route gets one of the group of its first visit."""
    if all(route.name for route in routes):
        return _fitted(routes, fleets.whole)
    visits, vehicles = [], []
    given = _fitted(routes, fleets.whole).routes
    for group, first in zip(fleets.groups, fleets.first_vehicles, strict=False):
        own = [route for route in given if route[0] in group.members]
        problem, stops = fleets.problem_of(group)
        inside = [np.searchsorted(stops, route[np.isin(route, stops)]) for route in own]
        visits += own
        vehicles += [first + vehicle for vehicle in check_plan(problem, inside).vehicles]
    return check_plan(fleets.whole, visits, vehicles)
