"""Which coolings a population of 512 replicas makes, if any."""

from typing import NamedTuple

from neurotour.annealing.flips.temperatures import TemperatureRange
from neurotour.annealing.flips.tuning import PopulationTuning
from neurotour.annealing.kernels.replicas import Engine

_SELECTION = 4e-5  # estimated seconds outside the kernels
_MERGE = 3e-3  # the same, for merging the result of a cooling


class Cooling(NamedTuple):
    """So many sweeps from `hot` to `cold`, with a selection between each two of its `stretches`."""

    sweeps: int
    stretches: int
    hot: float
    cold: float

    def at(self, share: float) -> float:
        """1 / T rises evenly. That lingers where it is cold, and selection does most of the work."""
        return 1 / ((1 - share) / self.hot + share / self.cold)


def plan_coolings(
    engine: Engine, temperatures: TemperatureRange, work: float, tuning: PopulationTuning
) -> list[Cooling]:
    """Short coolings and then a long one, or none if fewer replicas are the better use of this work.

    A slow cooling ends in the widest valley every time, while quick ones end in many, some of which are
    deeper. A model with many separate hard spots needs the slow one.
    """

    def cooling(sweeps: float, hot: float) -> Cooling:
        return Cooling(int(sweeps), tuning.stretches, hot * temperatures.hot, tuning.cold * temperatures.cold)

    cost, overhead = engine.population_cost, tuning.stretches * _SELECTION
    fewest = tuning.fewest_sweeps + (engine.n / tuning.scale) ** 2
    if engine.n < tuning.fewest or work < fewest * cost + overhead:
        return []
    short = max(tuning.short_sweeps, fewest)
    each = short * cost + overhead + _MERGE
    count = max(0, int(min(tuning.short_share * work / each, work / each - 2)))
    long = (work - count * each - overhead) / cost
    return [cooling(short, tuning.short_hot)] * count + [cooling(long, 1.0)]
