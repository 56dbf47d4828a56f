"""The default method: rounds of independent attempts, whose results are joined in a fixed order."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait

import numpy as np

from neurotour._run import Run, Step
from neurotour.annealing.flattened.signs import may_hold_rows
from neurotour.annealing.flips.attempts import Attempts, Task
from neurotour.annealing.flips.budget import Budget
from neurotour.annealing.flips.grading import prepare
from neurotour.annealing.flips.penalties import BLIND
from neurotour.annealing.flips.temperatures import Schedule, TemperatureRange
from neurotour.annealing.kernels import enumeration, polish
from neurotour.annealing.kernels.replicas import SLICE, Engine
from neurotour.annealing.solver import Report, Solution
from neurotour.networks.boltzmann.update_order import Mode
from neurotour.problems.models.qubo import QUBO, State

_HEARTBEAT = 0.05  # seconds between two reports while other threads work
_FINISHING_COST = 4e-8  # seconds for each weight, at most, to quench and score a state


def can_enumerate(model: QUBO, mode: Mode, schedule: Schedule, run: Run) -> bool:
    tuning = schedule.tuning.presolve
    has_time = run.target is None and (run.time_limit or 0) >= tuning.time_given
    most = tuning.enumerate_given_time if has_time else tuning.enumerate_always
    return schedule.exact and mode == "sequential" and model.n <= most


class Annealer:
    """A `Solver` that spends a `share` of the usual effort, and shows each attempt's result to `offer`.

    A `penalised` model is known to be stiff, whatever the estimate says.
    """

    def __init__(
        self,
        model: QUBO,
        initial: State | None,
        mode: Mode,
        schedule: Schedule,
        run: Run,
        penalised: bool,
        share: float = 1.0,
        offer: Callable[[State, str], object] | None = None,
    ) -> None:
        self._model, self._mode, self._schedule, self._run = model, mode, schedule, run
        self._penalised, self._share, self._offer = penalised, share, offer
        self._records = {False: -math.inf, True: -math.inf}  # the best consensus without and with tabu search
        self._best = Solution.of(model, np.zeros(model.n, np.int8) if initial is None else initial, "start")
        self._ends: tuple[float, float] | None = None
        self._updates = 0
        self._confirmed = False
        self._fraction = 0.0
        self._pending: list[Future[tuple[Solution, int]]] = []

    def steps(self) -> Iterator[Step]:
        model, run = self._model, self._run
        if can_enumerate(model, self._mode, self._schedule, run):
            self._best = Solution.of(model, enumeration.optimum(model), "enumeration")
            yield self._best.step(0.0)
            if not model.has_huge_weights(BLIND):
                run.stop("optimal")
            return
        began = run.elapsed()
        state = polish.random_state(model.n, run.seed)
        losses = polish.quench(model, state)
        self._take(Solution.of(model, state, "quench"), recombine=False)
        yield self._best.step(0.0)
        if not len(model.couplings.weights):
            run.stop("optimal")
            return
        # Quenching and scoring the last attempt, and joining it in, take about as long as this did. The
        # model's size bounds that, since a first call also spends time on loading kernels.
        size = 3 * model.n + len(model.couplings.weights)
        reserve = min(1.5 * (run.elapsed() - began), _FINISHING_COST * size)
        if run.remaining() < 3 * reserve:
            run.stop("time_limit")
            return
        deadline = math.inf if run.time_limit is None else run.elapsed() + 0.99 * run.remaining() - reserve
        prepared = prepare(model, state, losses, self._mode, self._schedule, self._penalised)
        yield from self._anneal(*prepared, deadline)

    def finish(self) -> Report:
        """After an early stop, take in what the attempts under way had reached."""
        if self._run.stop_reason != "target":
            for future in self._pending:
                if not future.cancel():
                    self._take(future.result()[0], recombine=False)
        return Report(self._best, self._ends, self._updates, self._confirmed)

    def _anneal(self, engine: Engine, temperatures: TemperatureRange, deadline: float) -> Iterator[Step]:
        model, schedule = self._model, self._schedule
        self._ends = temperatures.hot, temperatures.cold
        separable = schedule.recombine and polish.is_separable(model, self._penalised)
        attempts = Attempts(engine, temperatures, schedule, self._run, deadline, separable)
        # Any sign of penalties earns tabu search a trial. How it does there decides what else it gets.
        trial = (
            schedule.tabu is None
            and not schedule.sweeps
            and model.n <= schedule.tuning.attempts.most_for_tabu
        )
        trial = trial and (temperatures.stiff or may_hold_rows(model))
        budget, first = Budget(attempts, self._share), 0
        for works, decided in budget.rounds(trial):
            annealed, searched = self._records[False], self._records[True]
            if decided and annealed != searched:
                tabu = [searched > annealed] * 2
            else:
                tabu = [False, bool(trial or schedule.tabu)]
            tasks = [Task(number, work, tabu[number % 2]) for number, work in enumerate(works, first)]
            first += len(tasks)
            yield from self._round(attempts, budget, tasks)
            if self._run.elapsed() >= deadline:
                self._run.stop("time_limit")
                return

    def _round(self, attempts: Attempts, budget: Budget, tasks: list[Task]) -> Iterator[Step]:
        """Short rounds stay on this thread. Others go to the pool, where Ctrl-C cannot tear them."""
        run = self._run
        pooled = sum(task.work for task in tasks) > SLICE * (1 if run.threads > 1 else 10)
        self._pending = [run.submit(attempts, task) for task in tasks] if pooled else []
        for task in tasks:
            while pooled and wait(self._pending[:1], _HEARTBEAT).not_done:
                if run.remaining() > 0.01:  # later than that, the attempts are wrapping up by themselves
                    yield self._best.step(self._fraction)
            found, updates = self._pending[0].result() if pooled else attempts(task)
            self._take(found, attempts.worth_recombining(task) and not run.stopping())
            self._records[task.tabu] = max(self._records[task.tabu], self._model.sign * found.objective)
            del self._pending[:1]
            self._updates += updates
            self._fraction = budget.record(task.work, self._best.objective)
            yield self._best.step(self._fraction)

    def _take(self, found: Solution, recombine: bool) -> None:
        """Keep the better of this and the best so far, with any better parts of the other."""
        model, other = self._model, found
        if self._offer:
            self._offer(found.state, found.stage)
        self._confirmed |= found.objective == self._best.objective
        if model.sign * found.objective > model.sign * self._best.objective:
            self._best, other, self._confirmed = found, self._best, False
        if recombine and other.stage != "quench" and not self._run.meets_target(self._best.objective):
            state = self._best.state.copy()
            if polish.recombine(model, state, other.state):
                polish.quench(model, state)
                self._best = Solution.of(model, state, "recombination")
