"""The annealing of a whole plan, in rounds. Each round cuts the plan anew and gives its parts to threads."""

import itertools
import math
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from typing import NamedTuple

import numpy as np

from neurotour._run import Run, Step
from neurotour.core.random import stream
from neurotour.core.types import Flags, Int64s
from neurotour.tours.fleet.kernels.anneal import FaultCounts
from neurotour.tours.fleet.kernels.plans import NONE, Plan, trimmed
from neurotour.tours.fleet.model import Fleet
from neurotour.tours.fleet.parameters import FleetParameters
from neurotour.tours.fleet.parts import Cutter, Share
from neurotour.tours.fleet.prices import FaultPrices, between
from neurotour.tours.fleet.workspace import Workspace
from neurotour.tours.graph.costs import Records

_REPORT_SECONDS = 0.02  # between steps while a long round runs
_TASKS_A_WAIT = 32  # waiting for thousands at once would hold up the threads
_PLANNED_THREADS = 2  # without a time limit, where the real number must not show in the result


class StageBudget(NamedTuple):
    """What a stage may use: this share of the time left, or without a time limit this work."""

    time_share: float
    work: float


class FleetSearch:
    """`best` is always a valid plan. The stops that are `hopeless` are never offered a place."""

    def __init__(self, fleet: Fleet, run: Run, parameters: FleetParameters, hopeless: Flags) -> None:
        self.fleet, self.run, self.parameters = fleet, run, parameters
        self.best = self._first = fleet.plan_of({})
        self.score = fleet.score(self.best)
        self._hopeless = hopeless
        self._unavoidable = int((hopeless & fleet.problem.required).sum())
        self._stops = len(fleet.problem.clients) - int(hopeless.sum())
        self._random = np.random.default_rng(run.seed)
        self._cutter = Cutter(fleet, parameters.parts, self._random)
        self._workspace = Workspace(fleet)
        self._streams = (stream(run.seed, task) for task in itertools.count())
        self._threads = _PLANNED_THREADS if run.time_limit is None else run.threads

    @property
    def is_missing_stops(self) -> bool:
        """Whether the best plan leaves out required stops that are not known to be hopeless."""
        return self.score[0] > self._unavoidable

    def step(self, fraction: float) -> Step:
        best = self.best
        value = None if self.score[0] else self.score[1]  # a plan that leaves stops out meets no target
        return Step(fraction, value, lambda: list(self.fleet.routes_of(best).values()))

    def offer(self, plan: Plan) -> None:
        """Keep the plan unless it is worse than the best. It must not change afterwards."""
        if (score := self.fleet.score(plan)) <= self.score:
            self.best, self.score = plan, score

    def budget(self, time_share: float, effort: float = 1.0) -> StageBudget:
        """With a time limit, the work is an estimate of what can be done in that share."""
        run, tuning, size = self.run, self.parameters.schedule, self._stops / 100
        if run.time_limit is not None:
            return StageBudget(
                time_share, time_share * min(max(run.remaining(), 0), 1e9) * run.threads * tuning.work_rate
            )
        growth = tuning.growth_below if size < 1 else tuning.growth_above
        return StageBudget(time_share, effort * tuning.work * size**growth)

    def divided(self, budget: StageBudget) -> tuple[StageBudget, StageBudget | None]:
        """The budgets of the slow cooling and of the reheats that follow it, if any is left for those."""
        tuning, size = self.parameters.reheats, _route_size(self._first)
        unit = self._stops * size * self._layout(self._part_stops(size), self._first)[0]
        cooling = min(
            max(tuning.cooling_share * budget.work, tuning.least_cooling * unit), tuning.most_cooling * unit
        )
        if cooling > 0.8 * budget.work or not cooling:  # the rest would not reheat every stop once
            return budget, None
        used = budget.time_share * cooling / budget.work
        return StageBudget(used, cooling), StageBudget(
            (budget.time_share - used) / (1 - used), budget.work - cooling
        )

    def construct(self, start: Plan) -> None:
        """Give each unserved stop its cheapest place, required ones first. No time limit cuts this short."""
        plan = trimmed(self.fleet.model, start)
        self.offer(plan.copy())
        rules = FaultPrices(self.fleet, plan, self.parameters, strict=True).constructing()
        required, parts = (
            self.fleet.problem.required,
            math.ceil(self._stops / self.parameters.parts.least_stops),
        )

        def insert(share: Share, random: np.ndarray) -> None:
            self._workspace.anneal(share, plan, plan, rules, [1.0], 0, random)

        # The second turn is for stops whose part had run out of vehicles.
        for wanted in (required, required, ~required):
            waiting = self._unserved(plan)
            waiting = waiting[wanted[waiting]]
            while len(waiting):
                shares = self._cutter.cut(plan, waiting, parts, constructing=True)
                tasks = [(share, next(self._streams)) for share in shares if len(share.unserved)]
                self.run.map(lambda task: insert(*task), tasks)
                waiting = np.setdiff1d(waiting, np.concatenate([share.unserved for share in shares]))
        self.offer(plan)
        self._first = plan  # it has optional stops that are not yet worth their cost

    def prices(self, strict: bool, repairing: bool = False) -> FaultPrices:
        return FaultPrices(self.fleet, self._first, self.parameters, strict, repairing)

    def repair(self, budget: StageBudget, start: Plan) -> Iterator[Step]:
        """Serve all required stops whatever that breaks, and anneal until nothing is broken."""
        self._first = start
        for step in self.cool(budget, self.prices(strict=False, repairing=True)):
            if not self.is_missing_stops:
                break
            yield step
        self._first = self.best
        yield self.step(1.0)

    def cool(self, budget: StageBudget, prices: FaultPrices, heat: float = 1.0) -> Iterator[Step]:
        """Anneal the first plan, from hot to cold."""
        tuning, start = self.parameters.schedule, self._first
        replicas, parts = self._layout(self._part_stops(_route_size(start)), start)
        patience = min(1.0, budget.work / (replicas * self._stops * tuning.work_for_hot))
        hot = max(heat * math.sqrt(patience) * self._hottest(start), tuning.cold)
        least = tuning.least_task_work if prices.strict else tuning.least_priced_task_work
        least = max(least, tuning.task_work_a_stop * self._stops / parts)
        work = int(min(max(budget.work / (tuning.rounds * replicas * parts), least), tuning.most_task_work))
        plans, progress = (
            [start.copy() for _ in range(replicas)],
            self._progress(budget, replicas * parts * work),
        )
        for fraction in progress:
            rules = [prices.annealing(plan, between(hot, tuning.cold, fraction), fraction) for plan in plans]
            yield from self._round(plans, parts, rules, [1.0], work, prices, fraction)
        for plan in [] if prices.strict else plans:
            self.offer(trimmed(self.fleet.model, plan))
        yield self.step(1.0)

    def reheat(self, budget: StageBudget, prices: FaultPrices) -> Iterator[Step]:
        """Anneal small parts of the best plan from hot to cold, again and again, and keep what gains."""
        tuning, draw = self.parameters.reheats, self._random.uniform
        clock, done = self.run.pace(budget.time_share), 0.0
        while (fraction := done / budget.work if self.run.time_limit is None else clock()) < 1:
            stops = max(draw(*tuning.stops), draw(*tuning.routes) * _route_size(self.best))
            stops = min(stops, self.parameters.parts.most_stops)
            replicas, parts = self._layout(stops, self.best, least_stops=stops / 2)
            heats = np.geomspace(draw(*tuning.heat) * self._hottest(self.best), tuning.cold, tuning.steps)
            work = int(tuning.work_a_stop * min(self._stops / parts, stops) / tuning.steps)
            plans = [self.best.copy() for _ in range(replicas)]
            rules = [prices.annealing(self.best, 1.0, draw())] * replicas
            yield from self._round(plans, parts, rules, heats.tolist(), work, prices, fraction, clock)
            done += replicas * parts * work * tuning.steps

    def _progress(self, budget: StageBudget, round_work: int) -> Iterator[float]:
        """The share of the budget that is used, before each round."""
        if self.run.time_limit is None:
            return iter(np.arange(0, 1, round_work / budget.work).tolist())
        return itertools.takewhile(lambda used: used < 1, iter(self.run.pace(budget.time_share), None))

    def _round(
        self,
        plans: list[Plan],
        parts: int,
        rules: list[Records],
        heats: list[float],
        work: int,
        prices: FaultPrices,
        fraction: float,
        clock: Callable[[], float] = lambda: 0.0,
    ) -> Iterator[Step]:
        """Anneal each part of each plan, and offer each plan with the best that its parts came across."""
        run, bests = self.run, [plan.copy() for plan in plans]

        def goes_on(_: float = 0.0) -> bool:
            return not run.stopping() and clock() < 1

        def anneal(share: Share, replica: int, random: np.ndarray) -> FaultCounts:
            if not goes_on():
                return FaultCounts(0, 0, 0, 0)
            steps = itertools.takewhile(goes_on, heats)
            return self._workspace.anneal(
                share, plans[replica], bests[replica], rules[replica], steps, work, random
            )

        shares = [self._cutter.cut(plan, self._unserved(plan), parts) for plan in plans]
        futures = [
            run.submit(anneal, share, replica, next(self._streams))
            for replica, own in enumerate(shares)
            for share in own
        ]
        for first in range(0, len(futures), _TASKS_A_WAIT):
            while wait(futures[first : first + _TASKS_A_WAIT], _REPORT_SECONDS).not_done:
                if run.remaining() > _REPORT_SECONDS:  # a step at the time limit would lose the round
                    yield self.step(fraction)
        prices.adapt(FaultCounts(*np.sum([future.result() for future in futures], axis=0)))
        for best in bests:
            self.offer(best)
        yield self.step(fraction)

    def _hottest(self, plan: Plan) -> float:
        tuning = self.parameters.schedule
        return tuning.hot * math.sqrt(min(_route_size(plan), tuning.longest_for_heat))

    def _part_stops(self, route_size: float) -> float:
        tuning = self.parameters.parts
        return min(max(tuning.routes * route_size, tuning.least_stops), tuning.most_stops)

    def _layout(self, stops: float, plan: Plan, least_stops: float | None = None) -> tuple[int, int]:
        """The numbers of replicas, and of parts of about so many stops in each, to keep the threads busy."""
        tuning = self.parameters.parts
        possible = max(1, int(np.count_nonzero(plan.first != NONE)) // tuning.least_routes)
        parts = min(math.ceil(self._stops / stops), possible)
        most = min(self._stops // (least_stops or tuning.least_stops_for_thread), possible)
        while parts % self._threads and parts < most:
            parts += 1
        return max(1, self._threads // parts), parts

    def _unserved(self, plan: Plan) -> Int64s:
        unserved = self.fleet.unserved(plan)
        return unserved[~self._hopeless[unserved]]


def _route_size(plan: Plan) -> float:
    """The mean number of stops on a route, and 1 if there are no routes."""
    return max(1, int(np.count_nonzero(plan.vehicle_of != NONE))) / max(
        1, int(np.count_nonzero(plan.first != NONE))
    )
