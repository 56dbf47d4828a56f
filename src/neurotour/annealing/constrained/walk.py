"""One walk: a quench to a feasible state, a look at the temperatures, and then generations of runs."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from neurotour.annealing.constrained.arenas import Arenas
from neurotour.annealing.constrained.findings import Findings
from neurotour.annealing.constrained.matching import SUM_COST, best_match, cheapest_steps, half_size
from neurotour.annealing.constrained.plans import FIRM, RunPlan, Weighting, plain_plans, priced_plans, varied
from neurotour.annealing.constrained.relaxation import RowPrices
from neurotour.annealing.constrained.runs import Arena, Cooling, SliceWork
from neurotour.annealing.moves import SLICE, Found, Walker
from neurotour.core.types import Floats

_FROZEN = 1e-15  # a temperature that counts as none, as a share of the largest cost


@dataclass(frozen=True)
class ConstrainedWalkTuning:
    """Work is in estimated seconds."""

    sweep_cost: float = 1.5e-8  # for each variable, entry and coupling of the program
    quench_sweeps: float = 4.0
    longest_quench: float = 10.0  # times that, while it finds no feasible state
    probe: float = 2e-4  # at each temperature that is looked at: a few thousand trials
    # The shares of trials that go uphill at the two ends of a run. Above the first a walk forgets faster
    # than it learns, and below the second it is frozen.
    hot_rate: float = 0.04
    cold_rate: float = 0.001
    shortest_run: float = 1e-3
    fewest_sweeps: float = 10.0
    fewest_slices: int = 8  # of a run, so that its settings change gradually
    first_share: float = 0.012  # of the budget, for each of the first runs
    founders_share: float = 0.3  # and for all of those together, at most
    growth: float = 1.5  # of the runs, from one generation of plans to the next
    survivors: int = 2
    offspring: int = 2
    # A recombination gets this share of a run's length, and is left out if setting it up would take longer.
    recombination_share: float = 0.4
    setting_up: float = 2e-3
    per_pair: float = 1e-6  # of its variables, at most: a few dozen of them need only milliseconds
    recombination_heat: float = 2.0  # since so few variables are free, it can afford to start hotter
    first_match: float = 0.3  # of the budget, where narrow equalities are met by matching
    match_noise: float = 0.7  # on the logarithms of the reduced costs, so that matches free other variables


class RunScore(NamedTuple):
    """How well a run did, for sorting: its best cost, or failing that the fewest rows that it broke."""

    cost: float
    broken: int


class ConstrainedWalk:
    def __init__(self, arenas: Arenas, walker: Walker, tuning: ConstrainedWalkTuning) -> None:
        self._arenas, self._walker, self._tuning = arenas, walker, tuning
        self._chance = np.random.default_rng(int(walker.rng[0]))
        self._found = Findings(arenas.model, walker.keep)
        self._sweep = tuning.sweep_cost * arenas.size
        self._slice = max(SLICE, self._sweep)  # checking a state takes a good part of a sweep
        self._bound = arenas.first_bound
        self._relaxation: RowPrices | None = None
        self._priced_at = math.inf  # the record when a quadratic objective was last priced

    def steps(self, refuted: bool) -> Iterator[Found]:
        """`refuted` says that presolve has shown that no state is feasible."""
        arenas, tuning, walker, found = self._arenas, self._tuning, self._walker, self._found
        start = (
            self._cheap_state(arenas.program.costs) if walker.start is None else walker.start.astype(float)
        )
        yield from self._quench(start, "quench")
        hot, cold = yield from self._probe()
        plans = [] if refuted else self._price()
        if found.best is None and (refuted or (self._relaxation and self._relaxation.bound == math.inf)):
            yield from self._approach(min(walker.budget / 4, max(0.02, 20 * self._sweep)))
            proof = "bound propagation" if refuted else "the LP relaxation"
            yield Found(0.0, stage=proof, proven=found.best is None)
        yield Found(0.0, proven=self._is_optimal())
        yield from self._match(tuning.first_match * walker.budget, first=True)
        length = max(tuning.shortest_run, tuning.fewest_sweeps * self._sweep)
        if walker.target is None:
            length = max(length, tuning.first_share * walker.budget)
        # Where few runs fit into the budget, the first of each kind are the ones to try.
        affordable = int(max(tuning.founders_share * walker.budget, 12 * tuning.shortest_run) / length)
        pairs = zip_longest(plans[::2] + plans[1::2], plain_plans(hot, cold, arenas.plain.scale / 4))
        plans = [plan for pair in pairs for plan in pair if plan]
        yield from self._generations(plans[: max(affordable, 3)], length)

    def _generations(self, founders: list[RunPlan], first_length: float) -> Iterator[Found]:
        """Run each plan, keep the best with some variations of them, and go on with longer runs."""
        tuning, plans, length = self._tuning, founders, first_length
        while True:
            outcomes: dict[RunPlan, RunScore] = {}
            for plan in plans:
                if 0 < self._left() < 2.5 * length:
                    yield from self._finish(min(outcomes, key=outcomes.__getitem__, default=plan))
                    length = first_length  # for a walk that must go on
                outcomes[plan] = yield from self._run_afresh(plan, length)
                yield from self._match(min(length, abs(self._left())))
                if plans is not founders:
                    yield from self._recombine(plans[0], tuning.recombination_share * length)
            # Of plans that do equally well, the hotter is the likelier to find something new.
            plans = sorted(outcomes, key=lambda plan: (outcomes[plan], -plan.hot))[: tuning.survivors]
            yield from self._reheat(plans[0], min(length / 2, abs(self._left())))
            yield from self._look_around(min(length / 2, abs(self._left())))
            plans += [varied(plans[0], self._arenas.has_rows, self._chance) for _ in range(tuning.offspring)]
            if not self._arenas.linear and self._found.record < self._priced_at:
                self._price()
            if outcomes[plans[0]].cost == math.inf:
                # Rows that are hard to meet need other plans and fresh starts more than longer runs.
                plans.append(founders[self._chance.integers(len(founders))])
                length *= tuning.growth**0.5
            else:
                length *= tuning.growth

    def _left(self) -> float:
        return (1 - self._walker.progress()) * self._walker.budget

    def _finish(self, plan: RunPlan) -> Iterator[Found]:
        """Spend what is left of the budget on the plan that leads."""
        yield from self._run_afresh(plan, 0.6 * self._left())
        yield from self._recombine(plan, self._left() / 2)
        yield from self._look_around(self._left() / 2)
        yield from self._reheat(plan, 0.8 * self._left())

    def _price(self) -> list[RunPlan]:
        """Solve the LP, and return the plans that its prices allow."""
        self._priced_at = self._found.record
        relaxation = self._arenas.relaxation(self._walker, self._found.best)
        if relaxation is None:
            return []
        self._relaxation = relaxation
        if self._arenas.linear:
            self._bound = max(self._bound, relaxation.bound)
        return priced_plans(relaxation.reduced_costs, self._arenas.linear)

    def _cheap_state(self, costs: Floats) -> Floats:
        """Each variable at its cheaper end, or for a wide range at the value that is nearest to 0."""
        program = self._arenas.program
        values = np.where(costs < 0, program.upper, program.lower)
        wide = program.upper - program.lower > 1
        return program.expanded(np.where(wide, np.clip(0, program.lower, program.upper), values))

    def _frozen(self, state: Floats, length: float) -> Cooling:
        """A run at next to no temperature, whose weights start at the size of the largest costs."""
        arena = self._arenas.plain
        plan = RunPlan(
            _FROZEN * arena.scale, _FROZEN * arena.scale, weighting=Weighting(1 / _FROZEN, 0.3, 0.0, 0.0)
        )
        return Cooling(arena, plan, state, length, self._walker.keep, self._chance)

    def _quench(self, state: Floats, stage: str) -> Generator[Found, None, float]:
        """Go downhill from a state, and for longer if the walk has no feasible one. Returns the best cost."""
        length = max(self._tuning.quench_sweeps * self._sweep, self._tuning.probe)
        cooling, spent = self._frozen(state, length), 0.0
        while spent < length * (self._tuning.longest_quench if self._found.best is None else 1):
            tally = cooling.advance(0.0, 0.0, min(self._slice, length))
            spent += tally.work
            yield self._report(cooling, tally, stage)
        self._enlist(cooling)
        return cooling.best

    def _enlist(self, cooling: Cooling) -> None:
        if (result := cooling.best_state()) is not None and self._arenas.model.is_feasible(result):
            self._found.enlist(result)

    def _probe(self) -> Generator[Found, None, tuple[float, float]]:
        """Heat the quenched state step by step. Returns the temperatures at which it melts and stirs."""
        tuning, found, scale = self._tuning, self._found, self._arenas.plain.scale
        cooling = self._frozen(found.nearest if found.best is None else found.best, tuning.probe)
        temperature, cold = self._arenas.program.finest_step() / 8 or scale, None
        while True:
            cooling.plan = replace(cooling.plan, hot=temperature, cold=temperature)
            tally = cooling.advance(0.0, 0.0, tuning.probe)
            yield self._report(cooling, tally, "annealing")
            rate = tally.uphill / max(tally.trials, 1)
            if cold is None and rate >= tuning.cold_rate:
                cold = temperature / 2
            if rate >= tuning.hot_rate or temperature >= scale / 2:
                return temperature, min(cold or temperature / 30, temperature / 4)
            temperature = min(temperature * (2 if tally.uphill else 4), scale)

    def _run_afresh(self, plan: RunPlan, length: float) -> Generator[Found, None, RunScore]:
        arenas, relaxation = self._arenas, self._relaxation if plan.priced else None
        if relaxation is None:
            state = self._cheap_state(self._chance.random(arenas.program.n) - 0.1)
        elif arenas.linear or self._found.best is None:
            state = self._cheap_state(relaxation.reduced_costs)
        else:  # prices at one state of a quadratic objective hold only near that state
            state = self._found.best
        return (yield from self._run(arenas.core(relaxation, plan.limit), plan, state, length))

    def _elite(self) -> list[Floats]:
        """This walk's best results, with the best of all walks."""
        if self._found.best is not None and (theirs := self._walker.best()) is not None:
            self._found.enlist(theirs.astype(float))
        return self._found.elite

    def _reheat(self, plan: RunPlan, length: float) -> Iterator[Found]:
        """Cool again from the best state, and from too low a temperature to forget it."""
        if elite := self._elite():
            arena = self._arenas.core(self._relaxation if plan.priced else None, plan.limit)
            plan = replace(
                plan, hot=math.sqrt(plan.hot * plan.cold), weighting=plan.weighting._replace(tolerance=0)
            )
            yield from self._run(arena, plan, elite[0], length)
        else:
            yield from self._approach(length)

    def _look_around(self, length: float) -> Iterator[Found]:
        """With `keep`, wander from the best state at temperatures that reach as far as the last one kept."""
        found, arena = self._found, self._arenas.plain
        if found.best is None or found.bar == found.record:
            return
        hot, cold = (found.bar - found.record) / 2, (found.bar - found.record) / 20
        if hot == math.inf:  # too few are kept yet to tell
            hot, cold = arena.scale, arena.program.finest_step() or arena.scale
        plan = RunPlan(hot, cold, weighting=FIRM._replace(first=arena.scale / hot))
        yield from self._run(arena, plan, found.best, length)

    def _recombine(self, plan: RunPlan, length: float) -> Iterator[Found]:
        """Anneal just the variables on which the best state and a few other good ones differ."""
        if length < self._tuning.setting_up or len(elite := self._elite()) < 2:
            return
        others = self._chance.permutation(len(elite) - 1)[: self._chance.integers(2, 6)] + 1
        parents = np.array([elite[place] for place in (0, *others)])
        arena = self._arenas.between(parents, self._relaxation if plan.priced else None)
        yield Found(self._tuning.setting_up)
        if arena is not None:
            length = min(length, self._tuning.per_pair * (arena.program.n + 15) ** 2)
            plan = plan.heated(self._tuning.recombination_heat)
            yield from self._run(arena, plan, parents[-1], length, "recombination")

    def _match(self, length: float, first: bool = False) -> Iterator[Found]:
        """Meet narrow equalities exactly, by steps of the variables about which the LP is most in doubt."""
        program, equalities, best = self._arenas.program, self._arenas.equalities, self._found.best
        if not equalities or not (half := half_size(program, length)):
            return
        costs = self._relaxation.reduced_costs if self._relaxation else program.costs
        values = (self._cheap_state(costs) if first or best is None else best)[program.variables]
        if self._walker.number or not first:
            costs = costs * self._chance.lognormal(0, self._tuning.match_noise, program.n)
        matched = best_match(program, equalities, values, *cheapest_steps(program, values, costs, 2 * half))
        states = []
        if matched is not None:
            cost = float(program.costs @ matched) + program.offset
            states = self._found.offer(program.expanded(matched), cost)
        yield Found(SUM_COST * 2**half, 0, states, "matching", self._is_optimal())

    def _approach(self, length: float) -> Iterator[Found]:
        """From the nearest state, anneal the sum of the amounts by which the hard rows are broken."""
        arena, found = self._arenas.elastic, self._found
        hot = arena.scale / 10
        cooling = Cooling(
            arena,
            RunPlan(hot, arena.layout.units.min(initial=hot) / 10),
            found.nearest,
            length,
            1,
            self._chance,
        )
        for tally in self._slices(cooling):
            yield Found(
                tally.work, tally.trials, found.nearer(arena.program.expanded(cooling.machine.kept[0]))
            )
            if not found.distance:
                yield from self._quench(found.nearest, "annealing")
                yield from self._look_around(length)
                return

    def _run(
        self, arena: Arena | None, plan: RunPlan, state: Floats, length: float, stage: str = "annealing"
    ) -> Generator[Found, None, RunScore]:
        """Cool from a state. A new record is quenched with every variable free and at its true cost."""
        found, record, fewest = self._found, self._found.record, self._arenas.size
        if arena is None:
            yield Found(self._tuning.probe)
            return RunScore(math.inf, fewest)
        stage += " with LP prices" * plan.priced
        cooling = Cooling(arena, plan, state, length, self._walker.keep, self._chance)
        for tally in self._slices(cooling):
            fewest = min(fewest, cooling.broken)
            yield self._report(cooling, tally, stage)
        self._enlist(cooling)
        cost = cooling.best
        if fewest and found.best is not None:  # on many rows, a run may end a few repairs short of its best
            cost = min(cost, (yield from self._quench(cooling.state(), stage)))
        if found.record < record and found.best is not None:
            yield from self._quench(found.best, stage)
            yield from self._look_around(length / 4)
        return RunScore(cost, fewest)

    def _slices(self, cooling: Cooling) -> Iterator[SliceWork]:
        """Cool by the walk's progress, which under a time limit follows the clock."""
        walker, work = self._walker, min(self._slice, cooling.length / self._tuning.fewest_slices)
        began, done, step = walker.progress(), 0.0, work / cooling.length
        while done < 1:
            yield cooling.advance(done, done + step, work)
            done = max((walker.progress() - began) * walker.budget / cooling.length, done + step / 10)

    def _report(self, cooling: Cooling, tally: SliceWork, stage: str) -> Found:
        states = self._found.news(cooling)
        return Found(tally.work, tally.trials, states, stage, self._is_optimal())

    def _is_optimal(self) -> bool:
        """Whether the bound leaves no room for a state that is better than the last one to be kept."""
        return self._found.bar < self._bound + self._arenas.quantum < math.inf
