"""`solve_by`: a route for each day, van or tool, as one plan."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neurotour.core.errors import InputError, NoTourError
from neurotour.core.parameters import within
from neurotour.core.progress import StopReason
from neurotour.core.types import Floats, Int64s
from neurotour.io.fleets.groups import FleetGroups, Group, Groups
from neurotour.io.objects import as_problem
from neurotour.problems.vrp import FleetProblem
from neurotour.results.checker import check_plan
from neurotour.results.plan import PlanResult
from neurotour.results.tour import Stage
from neurotour.tours.fleet.result import FleetResult
from neurotour.tours.pipeline import solve

# A plan's reason to stop is the first of these that any group had.
_REASONS: list[StopReason] = ["interrupted", "callback", "time_limit", "target", "finished", "optimal"]


def solve_by(
    problem: Any,
    by: Any,
    *,
    time_limit: float | None = None,
    initial: PlanResult | None = None,
    **options: Any,
) -> PlanResult:
    """A plan with a route for each value of a column, named after that value.

    Every route has the problem's start and end. Without a start, a lone stop whose cell is empty is the
    common start, or else one called depot. If there is neither, each route keeps to its own stops. For a
    `VRP`, each group is planned with the whole fleet.

    Args:
        problem: Whatever `solve` takes, except segments.
        by: A column of the problem's table, by name or position from 1, or a label for each stop.
        time_limit: Seconds for all the groups, which share them by their sizes.
        initial: A plan to improve.
        **options: Those of `solve`, except `target` and `bound`, which speak of one route.
    """
    for name in ("target", "bound"):
        if options.pop(name, None) not in (None, False):
            raise InputError(f"`{name}=` is about one route, and `by=` makes several. Leave one out.")
    if time_limit is not None and not within(time_limit, 0):
        raise InputError(f"time_limit must be a number of seconds, 0 or more, not {time_limit!r}.")
    problem = problem if isinstance(problem, FleetProblem) else as_problem(problem)
    if isinstance(problem, FleetProblem):
        fleets = FleetGroups(problem, by)
        return _fleets(fleets, initial, _Turns(fleets.groups, time_limit, options))
    tours = Groups(problem, by)
    return _tours(tours, initial, _Turns(tours.groups, time_limit, options))


class _Turns:
    """Solves the groups one after another, each on every thread, and keeps count of the time."""

    def __init__(self, groups: Sequence[Group], time_limit: float | None, options: dict[str, Any]) -> None:
        self._time_limit, self._options = time_limit, options
        self._stops_left = sum(len(group.members) + 1 for group in groups)
        self._seconds = 0.0
        self._stop_reason: StopReason = "optimal"
        self._stage_names: dict[str, None] = {}

    def solve(self, group: Group, problem: Any, initial: Any) -> Any:
        """The result for the next group. Once one was stopped, the rest only get a first answer."""
        limit, stops = self._time_limit, len(group.members) + 1
        if limit is not None:
            limit = max(0.0, limit - self._seconds) * stops / self._stops_left
        if self._stop_reason in ("interrupted", "callback"):
            limit = 0.0
        try:
            result = solve(problem, time_limit=limit, initial=initial, **self._options)
        except NoTourError as error:
            raise NoTourError(f"{group.name}: {error}") from None
        self._stops_left -= stops
        self._seconds += result.seconds
        self._stop_reason = min(self._stop_reason, result.stop_reason, key=_REASONS.index)
        self._stage_names |= dict.fromkeys(stage.name for stage in result.stages)
        return result

    def finish(self, plan: PlanResult) -> PlanResult:
        """The plan with one stage, which names all those that ran for any group."""
        stage = Stage(" + ".join(self._stage_names), plan.objective, self._seconds)
        outcome: dict[str, Any] = {
            "stages": (stage,),
            "stop_reason": self._stop_reason,
            "seconds": self._seconds,
        }
        return FleetResult(**vars(plan) | outcome)


def _tours(groups: Groups, initial: PlanResult | None, turns: _Turns) -> PlanResult:
    routes = {}
    ranks = None if initial is None else _first_visits(initial, groups.stops.n)
    for group in groups.groups:
        tour, stops = groups.tour_of(group)
        order = None if ranks is None else _order_by(ranks[stops], group, stops)
        visited = stops[turns.solve(group, tour, order).tour]
        routes[group.name] = visited[np.isin(visited, group.members)]
    return turns.finish(groups.plan(routes))


def _first_visits(plan: PlanResult, count: int) -> Floats:
    """When a plan first comes to each stop. Those that it lacks come last."""
    visited = np.concatenate([*(one.path for one in plan.itineraries), np.arange(count)])
    return np.unique(visited, return_index=True)[1].astype(np.float64)


def _order_by(ranks: Floats, group: Group, stops: Int64s) -> Int64s:
    """A group's stops by their ranks, between their fixed ends."""
    ranks[stops == group.end], ranks[stops == group.start] = np.inf, -np.inf
    return np.argsort(ranks)


def _fleets(groups: FleetGroups, initial: PlanResult | None, turns: _Turns) -> PlanResult:
    routes, vehicles = [], []
    reasons: dict[int, str] = {}
    planned = [] if initial is None else initial.routes
    visits = np.concatenate([np.empty(0, np.int64), *planned])
    route_of = np.arange(len(planned)).repeat([len(route) for route in planned])
    for group, first in zip(groups.groups, groups.first_vehicles, strict=False):
        problem, stops = groups.problem_of(group)
        own = np.isin(visits, group.members)
        cuts = 1 + np.flatnonzero(np.diff(route_of[own]))
        given = np.split(np.searchsorted(stops, visits[own]), cuts) if own.any() else None
        plan = turns.solve(group, problem, given)
        routes += [stops[route] for route in plan.routes]
        vehicles += [first + vehicle for vehicle in plan.vehicles]
        reasons |= {int(stops[stop]): reason for stop, reason in plan.reasons.items()}
    return turns.finish(replace(check_plan(groups.whole, routes, vehicles), reasons=reasons))
