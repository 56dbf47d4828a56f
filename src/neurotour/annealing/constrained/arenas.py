"""The forms of a program that walks run on: whole, priced, cut down to a core, or with only its rows."""

import math
import threading
import time
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from neurotour.annealing.constrained.layout import lay_out
from neurotour.annealing.constrained.matching import narrow_equalities
from neurotour.annealing.constrained.presolve import exact_rows, propagate
from neurotour.annealing.constrained.program import EXACT, Program
from neurotour.annealing.constrained.relaxation import RowPrices, lagrangian_bound, relax
from neurotour.annealing.constrained.runs import Arena
from neurotour.annealing.moves import Walker
from neurotour.core.types import Floats
from neurotour.problems.models.model import Model

_CORES_KEPT = 8  # the latest ones, since the plans of all walks come back to them
# The share of a walk's budget that an LP may take. It is worth that much: on knapsacks and assignments,
# prices cut the gap to a half or less. A quadratic objective needs a new LP whenever its best state changes.
_LP_SHARE = 0.3
_QUADRATIC_LP_SHARE = 0.05


class Arenas:
    """What all walks on one model share. `size` counts the program's variables, entries and couplings."""

    def __init__(self, model: Model, program: Program) -> None:
        self.model, self.program = model, program
        self.size = program.n + program.matrix.nnz + program.couplings.nnz // 2
        self.linear = not (program.couplings.nnz or program.squares.any())
        self.plain = Arena(program, lay_out(program), _scale(program))
        self.has_rows = len(self.plain.layout.fines) > 0  # beside those of the groups
        self.quantum = self._quantum()
        # A bound that needs no LP: each variable at its cheaper end.
        self.first_bound = (
            lagrangian_bound(program, np.zeros(len(program.floor)))[0] if self.linear else -math.inf
        )
        self.equalities = narrow_equalities(program) if self.linear else None
        self._lock = threading.Lock()
        self._solved: list[RowPrices | None] = []
        self._cores: dict[float, Arena | None] = {}

    def _quantum(self) -> float:
        """What two different costs of a linear program differ by at least, where that is known, or else 0."""
        program, soft = self.program, ~self.program.hard
        reach = np.maximum(-program.lower, program.upper).sum()
        if not self.linear or self.plain.scale * reach > EXACT or not exact_rows(program)[soft].all():
            return 0.0
        limits = np.append(program.floor[soft], program.ceiling[soft])
        steps = np.append(program.costs, program.fines[soft])
        if (steps % 1).any() or (limits != np.round(limits)).any():
            return 0.0
        return float(np.gcd.reduce(steps.astype(np.int64))) or 1.0

    def relaxation(self, walker: Walker, state: Floats | None) -> RowPrices | None:
        """The LP of a linear program, which is solved once, or of a quadratic one's slope at a state.

        It is None where there is no time for it, or where prices would have nothing to do.
        """
        program, allowed = self.program, walker.budget * (_LP_SHARE if self.linear else _QUADRATIC_LP_SHARE)
        deadline = time.perf_counter() + allowed if walker.timed else math.inf

        def give_up() -> bool:
            return walker.stopping() or time.perf_counter() > deadline

        if self.linear:
            with self._lock:
                if not self._solved:
                    self._solved.append(relax(program, allowed, give_up))
            return self._solved[0]
        if state is None:  # it may still show that no state is feasible
            return relax(program, allowed, give_up)
        if not self.has_rows or len(program.floor) > program.n:
            return None
        values = state[program.variables]
        slope = program.costs + program.couplings @ values + 2 * program.squares * values
        return relax(replace(program, costs=slope), allowed, give_up)

    def core(self, relaxation: RowPrices | None, limit: float) -> Arena | None:
        """The program with these prices, in which no variable costs more than `limit` above the LP's bound.

        None says that this leaves nothing to search.
        """
        if relaxation is None:
            return self.plain
        if not self.linear:
            return self.plain._replace(layout=lay_out(self.program, relaxation.prices))
        with self._lock:
            if limit not in self._cores:
                program, costs = self.program, relaxation.reduced_costs
                with np.errstate(divide="ignore", over="ignore"):
                    steps = np.floor(limit / np.abs(costs))
                lower = np.where(costs < 0, np.maximum(program.upper - steps, program.lower), program.lower)
                upper = np.where(costs > 0, np.minimum(program.lower + steps, program.upper), program.upper)
                self._cores = dict(list(self._cores.items())[1 - _CORES_KEPT :])
                self._cores[limit] = self._within(lower, upper, relaxation)
            return self._cores[limit]

    def between(self, states: Floats, relaxation: RowPrices | None) -> Arena | None:
        """The program in which each variable keeps within the values that it has in these states."""
        values = states[:, self.program.variables]
        return self._within(values.min(axis=0), values.max(axis=0), relaxation)

    def _within(self, lower: Floats, upper: Floats, relaxation: RowPrices | None) -> Arena | None:
        program = propagate(self.program.within(lower, upper))
        if program is None or not program.n:
            return None
        return Arena(program, lay_out(program, relaxation and relaxation.prices), self.plain.scale)

    @cached_property
    def elastic(self) -> Arena:
        """The model with no objective but the amounts by which it breaks its hard rows."""
        given = Program.of(self.model)
        program = given.within(given.lower, given.upper).with_rows(np.flatnonzero(given.hard))
        none, fines = np.zeros(program.n), np.ones(len(program.floor))
        pairs = sparse.csr_array((program.n, program.n))
        program = replace(program, costs=none, squares=none, couplings=pairs, offset=0.0, fines=fines)
        return Arena(program, lay_out(program), _scale(program))


def _scale(program: Program) -> float:
    reach = np.maximum(-program.lower, program.upper)
    fines = np.where(program.hard, 0.0, program.fines) @ abs(program.matrix)
    pulls = abs(program.couplings) @ reach + 2 * np.abs(program.squares) * reach
    return float((np.abs(program.costs) + pulls + fines).max()) or 1.0
