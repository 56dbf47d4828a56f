"""What one walk has found: its best states, the results of its best runs, or else its nearest state."""

import math

import numpy as np

from neurotour.annealing.constrained.runs import Cooling
from neurotour.core.types import Floats
from neurotour.problems.models.model import Model

_ELITE = 8  # results of runs that are kept as parents


class Findings:
    """States are the model's. A cost is an objective of the presolved program, so that less is better.

    `best` costs `record`, and a state is news if it costs less than `bar`. Until there is a feasible state,
    `nearest` is the one that breaks the hard rows by the least in all, which is `distance`.
    """

    def __init__(self, model: Model, keep: int) -> None:
        self._model, self._keep = model, keep
        self.best: Floats | None = None
        self.record = self.bar = math.inf
        self.nearest, self.distance = model.lower.astype(np.float64), math.inf
        self._costs: dict[bytes, float] = {}
        self._elite: dict[bytes, tuple[float, Floats]] = {}

    def news(self, cooling: Cooling) -> list[Floats]:
        """The run's states that enter the walk's best, once the model has found them feasible."""
        program, machine, states = cooling.arena.program, cooling.machine, []
        costs = machine.kept_objectives + program.offset
        for place in np.flatnonzero(costs < self.bar).tolist():
            state, cost = program.expanded(machine.kept[place]), float(costs[place])
            if state.tobytes() in self._costs:
                continue
            if self._model.is_feasible(state):
                states.append(state)
                self._note(state, cost)
            else:
                cooling.forget(place)
        if states:
            self._trim()
        return states if self.best is not None else self.nearer(cooling.state())

    def offer(self, state: Floats, cost: float) -> list[Floats]:
        """The state, if it is feasible and enters the walk's best."""
        if cost >= self.bar or state.tobytes() in self._costs or not self._model.is_feasible(state):
            return []
        self._note(state, cost)
        self._trim()
        self.enlist(state)
        return [state]

    def _note(self, state: Floats, cost: float) -> None:
        self._costs[state.tobytes()] = cost
        if cost < self.record:
            self.best, self.record = state, cost

    def _trim(self) -> None:
        if len(self._costs) >= self._keep:
            self._costs = dict(sorted(self._costs.items(), key=lambda item: item[1])[: self._keep])
            self.bar = max(self._costs.values())

    def nearer(self, state: Floats) -> list[Floats]:
        """The state, if it is the nearest to feasible so far."""
        rows = self._model.rows
        if (distance := float(rows.violations(state)[rows.hard].sum())) >= self.distance:
            return []
        self.nearest, self.distance = state, distance
        return [state]

    def enlist(self, state: Floats) -> None:
        """Consider a feasible state for the elite. Among equals the newer stays, so that the elite drifts."""
        entry = {state.tobytes(): (-self._model.sign * self._model.objective(state), state)}
        self._elite = dict(sorted((entry | self._elite).items(), key=lambda item: item[1][0])[:_ELITE])

    @property
    def elite(self) -> list[Floats]:
        """Best first."""
        return [state for _, state in self._elite.values()]
