"""How much work each attempt gets. Without a time limit, this never depends on the clock or the threads."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from neurotour.annealing.flips.attempts import Attempts
from neurotour.annealing.kernels.replicas import SLICE

_ROUND = 256  # tasks that wait at once, at most
_TRIAL = 0.25  # of the effort, for comparing methods: a shorter trial would favour the quicker starter


class Round(NamedTuple):
    """The work of each task. In a round that is `decided`, all of them take the method that leads."""

    works: list[float]
    decided: bool = False


class Budget:
    """Work is in the engine's estimated seconds on one core. `effort` is the total without a time limit."""

    def __init__(self, attempts: Attempts, share: float = 1.0) -> None:
        self._attempts, self._engine, self._run = attempts, attempts.engine, attempts.run
        self._tuning = attempts.schedule.tuning.budget
        self._history: deque[tuple[float, float]] = deque(maxlen=3)  # a task's work, and the best after it
        self._spent = 0.0
        # The shortest attempt that still cools: 8 sweeps of the lanes, or 40 of a chain.
        self._shortest = 8 * self._engine.lanes_cost
        if self._engine.mode == "sequential":
            self._shortest = min(self._shortest, 40 * self._engine.chain_cost)
        self._longest = max(self._tuning.longest * self._engine.n * self._sweep_cost(math.inf), 4 * SLICE)
        self.effort = share * self._total_effort()

    def _total_effort(self) -> float:
        schedule, tuning, n = self._attempts.schedule, self._tuning, self._engine.n
        if schedule.sweeps:
            return schedule.runs * schedule.sweeps * self._sweep_cost(schedule.sweeps)
        by_size = (n / tuning.full_size) ** tuning.growth
        if self._attempts.temperatures.stiff:
            by_size *= min(n / 8, tuning.stiff_factor)
        fewest = tuning.fewest_sweeps if self._engine.mode == "sequential" else tuning.fewest_parallel_sweeps
        fewest = min(fewest, 24 + n)  # a small model settles in fewer
        effort = max(min(by_size, 1.0), fewest * self._sweep_cost(0))
        return effort if self._run.target is None else tuning.patience * max(effort, tuning.least_for_target)

    def _sweep_cost(self, sweeps: float) -> float:
        """The cost of one sweep, in a run of that many."""
        return self._engine.lanes_cost if self._attempts.uses_lanes(sweeps) else self._engine.chain_cost

    def record(self, work: float, objective: float) -> float:
        """Note that a task is done. Returns the share of the effort that is spent."""
        self._history.append((work, objective))
        self._spent += work
        return min(self._spent / self.effort, 1.0)

    def rounds(self, trial: bool) -> Iterator[Round]:
        """With a `trial`, the first rounds are for comparing two methods, and later ones for the better."""
        runs = self._attempts.schedule.runs
        if self._attempts.schedule.sweeps:
            for first in range(0, runs, _ROUND):
                yield Round([self.effort / runs] * min(_ROUND, runs - first))
        elif self._run.target is not None:
            yield from map(Round, self._growing(self._run.target))
        elif self._run.time_limit is not None:
            yield from self._filling(trial)
        else:
            trial = trial and self.effort >= SLICE  # with less, more attempts would be all overhead
            if trial:
                yield Round([_TRIAL * self.effort / 2] * 2)
            count = self._attempt_count()
            yield Round([(1 - trial * _TRIAL) * self.effort / count] * count, trial)

    def _attempt_count(self) -> int:
        if self.effort < max(SLICE, self._tuning.chain_sweeps_for_four * self._engine.chain_cost):
            return 2
        return 4 if self.effort < self._tuning.lane_sweeps_for_eight * self._engine.lanes_cost else 8

    def _growing(self, target: float) -> Iterator[list[float]]:
        """Ever longer attempts, so that an easy target is met soon."""
        work, unlimited = self._shortest, self._run.time_limit is None
        pairs = 1 if unlimited else math.ceil(self._run.threads / 2)
        while not unlimited or self._spent < self.effort:
            yield [work, 2 * work] * pairs
            work *= 2 ** (1 + self._doublings_to(target))
            if work >= self._longest:
                work = self._longest / 16
            if unlimited:
                work = min(work, self.effort / 6)  # so that a round takes at most half of the effort

    def _doublings_to(self, target: float) -> float:
        """How often the work must double, from 1 to 3, if the gap to the optimum shrinks as a power of it."""
        (early_work, early), (work, latest) = self._history[0], self._history[-1]
        if self._engine.model.sign * (latest - early) <= 0 or work <= early_work:
            return 1.0
        gap = (latest - early) / ((work / early_work) ** self._tuning.decay - 1)
        share_left = max(1 - (target - latest) / gap, 0.01)
        return min(max(-math.log2(share_left) / self._tuning.decay, 1.0), 3.0)

    def _filling(self, trial: bool) -> Iterator[Round]:
        """A short round for an early answer, and then three times too much: attempts keep to the clock."""
        run, deadline = self._run, self._attempts.deadline
        count = max(run.threads, 2)
        if (early := (deadline - run.elapsed()) * self._tuning.early_round) > self._shortest:
            yield Round([min(early, self._longest)] * count)
        if trial or self._attempts.schedule.tabu:  # on one thread, this leaves time for the second method
            yield Round(
                [min(_TRIAL * (deadline - run.elapsed()) * run.threads / count, self._longest)] * count
            )
        while True:
            yield Round([min(3 * (deadline - run.elapsed()), self._longest)] * run.threads, trial)
