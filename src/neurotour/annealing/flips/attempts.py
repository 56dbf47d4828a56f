"""One independent attempt at a model: many replicas that cool together, one long chain, or tabu search."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neurotour._run import Run
from neurotour.annealing.flips.merging import MergePlan, Merger, plan_merging
from neurotour.annealing.flips.populations import Cooling, plan_coolings
from neurotour.annealing.flips.temperatures import Schedule, TemperatureRange, is_open
from neurotour.annealing.flips.tuning import AttemptTuning
from neurotour.annealing.kernels import polish
from neurotour.annealing.kernels.population import Linked, Population, link
from neurotour.annealing.kernels.replicas import SLICE, ChainReplica, Engine, LaneReplicas
from neurotour.annealing.solver import Solution
from neurotour.core import random
from neurotour.core.types import Floats
from neurotour.problems.models.qubo import State

_FEWEST_SLICES = 40  # before a deadline, so that the cooling can follow the clock


class Task(NamedTuple):
    """`work` is in estimated seconds, and `number` chooses the random stream."""

    number: int
    work: float
    tabu: bool


@dataclass(frozen=True)
class Attempts:
    """Runs tasks on any thread. One that would pass `deadline`, on the run's clock, cools faster instead.

    On a `separable` model, replicas are kept apart and recombined, which gains more than selection.
    """

    engine: Engine
    temperatures: TemperatureRange
    schedule: Schedule
    run: Run
    deadline: float
    separable: bool

    @property
    def _tuning(self) -> AttemptTuning:
        return self.schedule.tuning.attempts

    def __call__(self, task: Task) -> tuple[Solution, int]:
        """The attempt's best, and the number of trials that it made."""
        rng, engine = random.stream(self.run.seed, task.number), self.engine
        if task.tabu:
            return self._search_with_tabu(task, rng)
        sweeps = self.schedule.sweeps or max(int(task.work / engine.lanes_cost), 4)
        if self._may_merge():
            work, tuning = min(task.work, self.deadline - self.run.elapsed()), self.schedule.tuning
            if coolings := self._plan_coolings(work):
                return self._merged(lambda _: (self._anneal_population(one, rng) for one in coolings), rng)
            if not engine.dense and (plan := plan_merging(engine, self.separable, work, tuning.merging)):
                return self._merged(lambda merger: self._passes(plan, merger, rng), rng)
        if self.uses_lanes(sweeps):
            return self._anneal_lanes(sweeps, rng)
        chain = ChainReplica(engine, rng)
        done = self._cool_chain(chain, self.schedule.sweeps or int(task.work / engine.chain_cost))
        return self._quenched(chain.best(), "annealing"), done * engine.n

    def uses_lanes(self, sweeps: float) -> bool:
        """A longer run gains in proportion to n, and selection only to √n, so large models prefer a chain."""
        engine, tuning = self.engine, self._tuning
        if engine.mode != "sequential" or engine.n <= tuning.always_lanes:
            return True
        enough = (engine.n / tuning.lanes_scale) ** 2
        if self.separable:
            enough = min(enough, tuning.separable_sweeps)
        return sweeps >= enough and engine.lanes_cost < tuning.lanes_per_chain * engine.chain_cost

    def worth_recombining(self, task: Task) -> bool:
        """Whether to try a task's result against the best so far. That costs several sweeps."""
        long = not self.engine.dense and task.work > self._tuning.sweeps_to_recombine * self.engine.lanes_cost
        return self.schedule.recombine and (long or self.separable or self.temperatures.stiff)

    def _over(self) -> bool:
        return self.run.stop_reason is not None or self.run.elapsed() >= self.deadline

    def _cooling(
        self, sweeps: int, cost: float, stretches: int = 1, share: float = 1.0
    ) -> Iterator[tuple[Floats, bool]]:
        """A run in slices: the share of the run that is done at each sweep, and whether a stretch ends there.

        It skips sweeps so as to take at most `share` of the time until the deadline.
        """
        allowed = max(share * (self.deadline - self.run.elapsed()), 1e-9)
        clock = self.run.pace(allowed / max(self.run.remaining(), 1e-9))
        size = max(1, int(min(SLICE, allowed / _FEWEST_SLICES) / cost))
        size = min(size, math.ceil(sweeps / stretches))
        done = ended = 0
        while done < sweeps and not self._over():
            end = min(done + size, sweeps)
            ends = ended + 1 <= end / sweeps * stretches < stretches
            yield np.arange(done + 0.5, end) / sweeps, ends
            ended += ends
            done = max(end, int(sweeps * clock()))

    def _cool_chain(self, chain: ChainReplica, sweeps: int) -> int:
        """Returns the sweeps that there was time for."""
        done = 0
        for shares, _ in self._cooling(sweeps, self.engine.chain_cost):
            chain.sweep(self.temperatures.at(shares))
            done += len(shares)
        return done

    def _quenched(self, state: State, stage: str) -> Solution:
        if self.run.stop_reason != "target":
            polish.quench(self.engine.model, state)
        return Solution.of(self.engine.model, state, stage)

    def _anneal_lanes(self, sweeps: int, rng: random.RandomState) -> tuple[Solution, int]:
        replicas = LaneReplicas(self.engine, rng)
        time_share = self._tuning.share_before_merging if self.separable else 1.0
        updates = self._cool_lanes(replicas, sweeps, not self.separable, time_share)
        return self._best_of(replicas, sweeps), updates

    def _cool_lanes(
        self, replicas: LaneReplicas, sweeps: int, select: bool, time_share: float = 1.0, skipped: float = 0.0
    ) -> int:
        """The hottest share `skipped` is left out. Returns the trials that there was time for."""
        tuning, stretches = self._tuning, 1  # with a selection between each two
        if self.schedule.select and select:
            stretches = max(1, min(tuning.selections, sweeps // tuning.sweeps_per_selection))
        done = 0
        for shares, ends in self._cooling(sweeps, self.engine.lanes_cost, stretches, time_share):
            replicas.sweep(self.temperatures.at(skipped + (1 - skipped) * shares))
            done += len(shares)
            if ends:
                replicas.select()
        replicas.sweep(np.zeros(1))
        return done * self.engine.n * replicas.size

    def _best_of(self, replicas: LaneReplicas, sweeps: int) -> Solution:
        """The best replica. On a separable model it takes the better parts of the next best too."""
        first, *others = (-replicas.consensus()).argsort(kind="stable").tolist()
        best = self._quenched(replicas.state(first), "annealing")
        if not self.separable or self.run.meets_target(best.objective):
            return best
        state, improved = best.state.copy(), False
        for lane in others[: max(sweeps // self._tuning.sweeps_per_merge, 4)]:
            if not self._over():
                improved |= polish.recombine(self.engine.model, state, replicas.state(lane))
        return self._quenched(state, "recombination") if improved else best

    def _may_merge(self) -> bool:
        plain = self.engine.mode == "sequential" and not self.temperatures.stiff
        return plain and self.schedule.recombine and not self.schedule.sweeps

    @cached_property
    def _linked(self) -> Linked | None:
        return link(self.engine, self.schedule.tuning.populations.most_links)

    def _plan_coolings(self, work: float) -> list[Cooling]:
        schedule = self.schedule
        if self.separable or not (schedule.select and is_open(schedule)):
            return []
        coolings = plan_coolings(self.engine, self.temperatures, work, schedule.tuning.populations)
        return coolings if coolings and self._linked else []

    def _anneal_population(self, cooling: Cooling, rng: random.RandomState) -> tuple[Solution, int]:
        assert self._linked
        population, done, tail = Population(self._linked, rng), 0, self.schedule.tuning.populations.tail
        cost = self.engine.population_cost
        for shares, ends in self._cooling(cooling.sweeps, cost, cooling.stretches, 1 - 2 * tail):
            population.sweep(cooling.at(shares[len(shares) // 2]), len(shares))
            done += len(shares)
            if ends:
                population.select()
        if self.run.stop_reason is None:
            population.sweep(self.temperatures.floor, math.ceil(tail * done))
        best = population.state(int(population.consensus().argmax()))
        return self._quenched(best, "annealing"), done * self.engine.n * population.size

    def _merged(
        self, anneals: Callable[[Merger], Iterator[tuple[Solution, int]]], rng: random.RandomState
    ) -> tuple[Solution, int]:
        """The results of one or more anneals, merged as they come."""
        model = self.engine.model

        def done(state: State) -> bool:
            wanted = self.run.target is not None
            return self._over() or (wanted and self.run.meets_target(model.objectives(state[None])[0]))

        merger, updates = Merger(model, self.schedule, rng, done), 0
        for found, trials in anneals(merger):
            best, updates = merger.add(found), updates + trials
            if done(best.state):
                break
        return best, updates

    def _passes(
        self, plan: MergePlan, merger: Merger, rng: random.RandomState
    ) -> Iterator[tuple[Solution, int]]:
        for number in range(plan.passes):
            if plan.survivors:
                replicas = LaneReplicas(self.engine, rng)
                trials = self._cool_lanes(replicas, plan.sweeps, select=False, time_share=0.5)
                yield (
                    self._quenched(merger.champion(replicas.states(), plan.survivors), "recombination"),
                    trials,
                )
            elif number % 2:
                yield self._search_valleys(plan.sweeps, merger, rng)
            else:
                yield self._anneal_lanes(plan.sweeps, rng)

    def _search_valleys(self, sweeps: int, merger: Merger, rng: random.RandomState) -> tuple[Solution, int]:
        """Selection favours wide valleys over deep ones. Here the best of a quick anneal get all lanes."""
        engine, tuning = self.engine, self.schedule.tuning.merging
        scouts, scouting = LaneReplicas(engine, rng), int(tuning.scouting * sweeps)
        updates, bottoms = self._cool_lanes(scouts, scouting, select=False), []
        for lane in (-scouts.consensus()).argsort(kind="stable")[: tuning.valleys].tolist():
            replicas = LaneReplicas(engine, rng, starts=np.tile(scouts.state(lane), (scouts.size, 1)))
            each = (sweeps - scouting) // tuning.valleys
            updates += self._cool_lanes(replicas, each, select=True, skipped=tuning.reheating)
            best = (-replicas.consensus()).argsort(kind="stable")[: 2 * tuning.parents].tolist()
            bottom = merger.champion([replicas.state(lane) for lane in best], 1 / tuning.parents)
            bottoms.append(self._quenched(bottom, "recombination"))
            if self._over():
                break
        return max(bottoms, key=lambda one: engine.model.sign * one.objective), updates

    def _search_with_tabu(self, task: Task, rng: random.RandomState) -> tuple[Solution, int]:
        """Searches of growing length, each from a quick anneal and with a tenure of its own."""
        engine, tuning, chain = self.engine, self._tuning, ChainReplica(self.engine, rng)
        total = int(task.work / engine.tabu_cost) + 1
        per_slice = int(SLICE / engine.tabu_cost) + 1
        done = searches = 0
        while done < total and not self._over():
            self._cool_chain(chain, tuning.tabu_warmup)
            # Every second task is a tabu search, and each of those starts at another tenure.
            tenure = tuning.tenures[(task.number // 2 + searches) % len(tuning.tenures)]
            searches += 1
            end = min(total, done + tuning.tabu_steps * engine.n * searches)
            while done < end and not self._over():
                steps = min(per_slice, end - done)
                chain.tabu_search(min(tenure, engine.n // 2 + 1), steps)
                done += steps
        return self._quenched(chain.best(), "tabu search"), done * engine.n
