"""The annealer's own schedule, and the temperatures that it derives from a model."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

import numpy as np

from neurotour.annealing.flips.tuning import Tuning
from neurotour.core import parameters
from neurotour.core.errors import InputError
from neurotour.core.jit import kernel
from neurotour.core.types import Floats
from neurotour.networks.boltzmann.schedule import ClassicSchedule
from neurotour.networks.boltzmann.thresholds import AcceptanceRule
from neurotour.problems.models.qubo import QUBO, State

_TINY = 1e-300  # keeps a temperature above 0


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How `anneal` spends its effort. What is left at None follows from the model.

    Attributes:
        hot, cold: Each run cools geometrically between these, in the objective's units.
        sweeps, runs: With `sweeps`, there are just `runs` runs of that length.
        rule: The probability of a flip: "metropolis", or "logistic" as published.
        graded: Whether strongly coupled variables run hotter than weakly coupled ones, under a steeper rule.
            This needs the sequential mode, and `hot`, `cold` and `rule` as they are.
        select: Whether better replicas replace worse ones as they cool.
        recombine: Whether the better parts of finished states are joined.
        exact: Whether the sequential mode enumerates a tiny model, and variables with up to two couplings are
            taken out of a large one.
        tabu: Whether half of the effort goes to tabu search. None chooses it for models with penalties.
        tuning: The numbers behind the defaults, for experiments. Their names may change in any release.
    """

    hot: float | None = None
    cold: float | None = None
    sweeps: int | None = None
    runs: int = 1
    rule: AcceptanceRule = "metropolis"
    graded: bool = True
    select: bool = True
    recombine: bool = True
    exact: bool = True
    tabu: bool | None = None
    tuning: Tuning = field(default=Tuning(), repr=False)

    def __post_init__(self) -> None:
        for name in ("hot", "cold"):
            parameters.real(self, name, 1e-290, 1e290, optional=True)
        if self.hot and self.cold and self.hot < self.cold:
            raise InputError(f"hot is {self.hot}, which is below cold, {self.cold}. Swap them.")
        parameters.whole(self, "sweeps", 1, optional=True)
        parameters.whole(self, "runs", 1)
        if self.runs > 1 and self.sweeps is None:
            raise InputError("runs counts runs of a fixed length. Give sweeps too.")
        parameters.choice(self, "rule", *get_args(AcceptanceRule))
        for name in ("graded", "select", "recombine", "exact"):
            parameters.choice(self, name, True, False)
        if self.tabu and self.sweeps and self.runs == 1:
            raise InputError("`tabu=True` has no effect on one run, as it takes every second. Raise `runs=`.")

    @staticmethod
    def classic(**changes: Any) -> ClassicSchedule:
        """The published schedule, with changes to `cooling`, `trials`, `patience`, `share` or `levels`."""
        return ClassicSchedule(**changes)


def is_open(schedule: Schedule) -> bool:
    """Whether the temperatures and the rule are left to `anneal`."""
    return schedule.rule == "metropolis" and not (schedule.hot or schedule.cold)


class TemperatureRange(NamedTuple):
    """The temperatures that suit a model.

    A run spends the share `tail` between `cold` and `floor`. `detail` is the smallest difference in gain that
    matters. A `stiff` model has penalties: its flips differ by far less than they cost.
    """

    hot: float
    cold: float
    floor: float
    tail: float
    detail: float
    stiff: bool

    def at(self, fractions: Floats) -> Floats:
        """The temperatures at these shares of a run."""
        logs = math.log(self.hot), math.log(self.cold), math.log(self.floor)
        return np.exp(np.interp(fractions, (0.0, 1 - self.tail, 1.0), logs))


def estimate_temperatures(
    model: QUBO, optimum: State, losses: Floats, schedule: Schedule
) -> TemperatureRange:
    """Derive temperatures from what each flip loses in a local `optimum`. This sorts `losses`.

    Those losses are the barriers that the machine has to cross. Their mean and quantiles are not thrown by a
    few tiny weights, nor by large ones that cancel.
    """
    tuning, n = schedule.tuning.temperatures, model.n
    losses.sort()
    mean, lowest, fourth, quartile, spread = _describe(losses, np.empty(n))
    if not mean:  # a plateau: only the weights themselves give a scale
        mean = fourth = quartile = spread = float(np.abs(model.couplings.weights).max(initial=0.0)) or 1.0

    # A flip that loses L is taken with probability exp(−L / T). At the cold end the machine should be
    # nearly frozen: the mean flip is taken once in e¹⁰ trials, and one at the lower quartile once in 100.
    frozen = min(tuning.cold_per_mean * mean, tuning.cold_per_quartile * quartile)
    cold = max(schedule.cold or min(frozen, schedule.hot or math.inf), _TINY)
    # At the hot end the mean flip is taken once in 16 trials, so every neuron moves within a few sweeps.
    hot = schedule.hot or max(tuning.hot_per_mean * mean, cold)

    # Among n losses of one scale the fourth is near 4 mean / n. One far below reveals a scale of its own,
    # which is still molten at `cold` and has to be cooled in its turn.
    layered = tuning.layered * n * fourth < mean and fourth < cold
    detail = max(fourth / 4, _TINY) if layered else cold / 2
    tail = tuning.layered_tail if layered else tuning.tail
    # The tail ends where a flip that loses two details is taken once in e⁵ trials.
    floor = detail / 2.5

    # Where many flips lose nearly the same, they pay one penalty, and the costs lie in their differences.
    crowded = spread < tuning.crowded * mean
    if crowded:
        detail = min(detail, spread / 10)
    # Under penalties every flip costs much. Without them, about half of the neurons tend to be on.
    walled = lowest > tuning.walled * mean
    lopsided = abs(np.count_nonzero(optimum) - n / 2) > tuning.lopsided * n
    # A constraint with uneven coefficients, as in a knapsack, makes some flips far cheaper than the rest.
    uneven = crowded and quartile < tuning.uneven * mean and n <= tuning.most_uneven
    stiff = uneven or (walled and (crowded or lopsided))
    return TemperatureRange(hot, cold, floor, tail, detail, bool(stiff))


@kernel
def _describe(losses: Floats, distinct: Floats) -> tuple[float, float, float, float, float]:
    """Of sorted losses: the mean and the lowest. Of those above 0: the fourth, the lower quartile, and the
    narrowest range that holds a tenth of their distinct values.
    """
    total, zeros, count = 0.0, 0, 0
    for loss in losses:
        total, zeros = total + loss, zeros + (loss == 0)
        if loss > (distinct[count - 1] * (1 + 1e-13) if count else 0.0):
            distinct[count] = loss
            count += 1
    if not count:
        return 0.0, 0.0, 0.0, 0.0, 0.0
    mean, quarter, tenth = total / len(losses), (len(losses) - zeros) // 4, max(count // 10, 1)
    spread = mean
    for k in range(tenth, count):
        spread = min(spread, distinct[k] - distinct[k - tenth])
    return mean, losses[0], losses[zeros + min(3, quarter)], losses[zeros + quarter], spread
