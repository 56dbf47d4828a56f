"""A plan as rows: each vehicle's stops from its start to its end, and then those that are left out."""

import math
from functools import partial
from typing import Any

import numpy as np

from neurotour.core.types import Floats
from neurotour.io.export.listing import Columns, Listing, Route, with_unit
from neurotour.io.source import source_of
from neurotour.io.tables.table import Row
from neurotour.io.tables.times import MINUTE, SECONDS, Clock
from neurotour.problems.vrp import FleetProblem
from neurotour.results.plan import Itinerary, PlanResult


def schedule(problem: FleetProblem, itinerary: Itinerary) -> dict[str, list[Any]]:
    """The times and loads that are worth showing, by heading, with a value for each stop of the path."""
    columns: dict[str, list[Any]] = {}
    if problem.timed:
        columns["arrival"] = [as_time(problem, time) for time in itinerary.arrival.tolist()]
        if problem.time_unit is None:
            columns["waiting"] = _numbers(itinerary.waiting)
        else:
            columns["waiting_min"] = _numbers(
                np.floor(itinerary.waiting * SECONDS[problem.time_unit] / MINUTE + 0.5)
            )
        columns["departure"] = [as_time(problem, time) for time in itinerary.departure.tolist()]
    for heading, loads in zip(load_headings(problem), itinerary.load.T, strict=True):
        columns[f"{heading}_on_board"] = _numbers(loads)
    return columns


def as_time(problem: FleetProblem, time: float) -> Clock | float | None:
    """A time of day or a duration, to the minute, if the problem has a unit of time."""
    if problem.time_unit is None or not math.isfinite(time):
        return _numbers(np.array([time]))[0]
    return Clock.of(time * SECONDS[problem.time_unit])


def load_headings(problem: FleetProblem) -> list[str]:
    units = problem.demand.shape[1]
    if len(set(problem.load_names)) == units:
        return list(problem.load_names)
    return ["load"] if units == 1 else [f"load_{unit + 1}" for unit in range(units)]


def _numbers(values: Floats) -> list[Any]:
    """Without the noise of sums in their last digits."""
    rounded = map(float, ("%.12g " * len(values) % tuple(values.tolist())).split())  # in one call, for speed
    return [value if math.isfinite(value) else None for value in rounded]


def route_heading(problem: FleetProblem) -> str:
    return "vehicle" if source_of(problem.stops).by is None else "route"


def of_plan(plan: PlanResult, with_places: bool) -> Listing:
    problem, stops = plan.problem, plan.problem.stops
    order: list[int] = []
    routes: list[Route] = []
    names: list[Any] = []
    steps: list[Any] = []
    added: dict[str, list[Any]] = {}
    for one in plan.itineraries:
        rows = slice(len(order), len(order) + len(one.path))
        routes.append(Route(one.name, rows, False, one.length, partial(stops.line, one.path)))
        order += one.path.tolist()
        names += [one.name] * len(one.path)
        steps += range(len(one.path))
        ways = {with_unit("from_previous", stops): one.legs, with_unit("so_far", stops): one.legs.cumsum()}
        for heading, values in (
            schedule(problem, one) | {key: _numbers(way) for key, way in ways.items()}
        ).items():
            added.setdefault(heading, []).extend(values)
    blank = [None] * len(plan.reasons)
    before: Columns = {route_heading(problem): names + blank, "order": steps + blank}
    after: Columns = {heading: values + blank for heading, values in added.items()}
    if plan.reasons or not after:
        after["unserved"] = [*[None] * len(order), *plan.reasons.values()]
    return Listing(stops, order + plan.unserved, routes, before, after, with_places=with_places, is_plan=True)


def totals(plan: PlanResult) -> list[Row]:
    """A header and a row for each vehicle."""
    problem = plan.problem
    header = [route_heading(problem), "stops", with_unit("length", problem.stops)]
    rows: list[Row] = [header + ["leaves", "ends", "duration"] * problem.timed + load_headings(problem)]
    for one in plan.itineraries:
        times = [one.departure[0], one.departure[-1], one.duration] * problem.timed
        row = [one.name, stops_served(problem, one), *_numbers(np.array([one.length]))]
        rows.append([*row, *(as_time(problem, time) for time in times), *_numbers(one.load[0])])
    return rows + [["Unserved", len(plan.reasons)]] * bool(plan.reasons)


def stops_served(problem: FleetProblem, itinerary: Itinerary) -> int:
    """A route that has no depot begins at one of its own stops."""
    return len(itinerary.visits) + source_of(problem.stops).lacks_depot
