"""Many good states merged into one better, by annealing the clusters in which a few of them differ."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from neurotour.annealing.flips.grading import prepare
from neurotour.annealing.flips.temperatures import Schedule
from neurotour.annealing.flips.tuning import MergeTuning
from neurotour.annealing.kernels import clusters, polish
from neurotour.annealing.kernels.replicas import Engine, LaneReplicas
from neurotour.annealing.solver import Solution
from neurotour.core import random
from neurotour.problems.models.qubo import QUBO, State


class MergePlan(NamedTuple):
    """So many anneals of so many sweeps. Unless `survivors` is 0, the replicas of each are merged too."""

    passes: int
    sweeps: int
    survivors: float


def plan_merging(engine: Engine, separable: bool, work: float, tuning: MergeTuning) -> MergePlan | None:
    """How to spend some work, or None if one long anneal is the better use of it."""
    # A merge makes some dozens of calls, and its contractions visit every weight.
    merge = 1e-3 + 4e-8 * (engine.n + len(engine.couplings.weights))
    if separable:
        for survivors, merges in tuning.survivors:
            if passes := int(work / (merges * merge * (1 + tuning.annealing))):
                return MergePlan(
                    passes, int((work / passes - merges * merge) / engine.lanes_cost) + 1, survivors
                )
        return None
    sweeps = max(tuning.fewest_sweeps, tuning.sweeps_per_neuron * engine.n)
    per_pass = 3 + 3 * tuning.valleys / 2  # three for each pass, and for each valley of every second
    passes = int(work / (sweeps * engine.lanes_cost + per_pass * merge))
    return MergePlan(passes, sweeps, 0.0) if passes >= tuning.fewest_passes else None


class Merger:
    """Merges states of one model, and gives up once the latest is `done`."""

    def __init__(
        self, model: QUBO, schedule: Schedule, rng: random.RandomState, done: Callable[[State], bool]
    ) -> None:
        self._model, self._rng, self._done = model, rng, done
        self._schedule, self._tuning = (
            Schedule(graded=schedule.graded, tuning=schedule.tuning),
            schedule.tuning.merging,
        )
        self._draw = np.random.default_rng(rng)
        self._best: Solution | None = None
        self._earlier: list[State] = []

    def add(self, found: Solution) -> Solution:
        """Merge a state with the best so far and with some good earlier ones. Returns the new best."""
        model, tuning = self._model, self._tuning
        best = max(self._best or found, found, key=lambda one: model.sign * one.objective)
        if self._best:
            picks = self._draw.permutation(len(self._earlier))[: tuning.parents - 2]
            states = [self._best.state, found.state, *(self._earlier[k] for k in picks)]
            merged = Solution.of(model, self.champion(states, 0.5), "recombination")
            best = max(best, merged, key=lambda one: model.sign * one.objective)
        self._best, self._earlier = best, self._ranked([*self._earlier, found.state])[: tuning.remembered]
        return best

    def champion(self, states: Sequence[State] | State, survivors: float) -> State:
        """In each generation, that share of the best states are each merged with a few others at random."""
        model, ranked = self._model, self._ranked(states)
        while len(ranked) > 1:
            children: list[State] = []
            for k in range(max(1, int(survivors * len(ranked)))):
                if self._done(children[-1] if children else ranked[0]):
                    return self._ranked([ranked[0], *children])[0]
                others = self._draw.permutation(np.delete(np.arange(len(ranked)), k))
                partners = np.array([ranked[other] for other in others[: self._tuning.parents - 1]])
                children.append(self._merged(model, ranked[k], partners, self._tuning.levels))
            ranked = self._ranked(children)
        return ranked[0]

    def _ranked(self, states: Sequence[State] | State) -> list[State]:
        rows = np.array(states, order="C")
        losses = -self._model.sign * self._model.objectives(rows)
        return [rows[k] for k in losses.argsort(kind="stable")]

    def _merged(self, model: QUBO, base: State, partners: State, levels: int) -> State:
        """A state no worse than `base`. The replicas of the smaller model are merged in their turn."""
        clustered = clusters.contract(model, base, partners)
        smaller, flips = clustered.model, np.zeros(clustered.model.n, np.int8)
        if len(smaller.couplings.weights):
            best = self._annealed(smaller)
            for replica in best:
                polish.recombine(smaller, flips, replica)
            if levels > 1 and smaller.n > self._tuning.fewest_clusters:
                flips = self._merged(smaller, flips, best[: self._tuning.parents - 1], levels - 1)
        polish.quench(smaller, flips)
        state = clustered.restore(flips)
        polish.quench(model, state)
        return state

    def _annealed(self, model: QUBO) -> State:
        """The best replicas of a short anneal, best first."""
        state, sweeps = polish.random_state(model.n, 0), self._tuning.sweeps
        engine, temperatures = prepare(
            model, state, polish.quench(model, state), "sequential", self._schedule
        )
        replicas = LaneReplicas(engine, self._rng)
        replicas.sweep(np.append(temperatures.at(np.arange(0.5, sweeps) / sweeps), 0.0))
        order = (-replicas.consensus()).argsort(kind="stable")[: self._tuning.replicas]
        return np.array([replicas.state(lane) for lane in order.tolist()])
