"""A temperature for each neuron, by the strength of its couplings.

At one temperature for all, strongly coupled neurons freeze while their weak neighbours are still noise. So
they settle blindly, and nothing corrects them later. Graded temperatures let all freeze together. The machine
then has no Boltzmann distribution, which a search for the best state does not need.
"""

import math

import numpy as np

from neurotour.annealing.flips.temperatures import Schedule, TemperatureRange, estimate_temperatures, is_open
from neurotour.annealing.flips.tuning import GradeTuning, Slope
from neurotour.annealing.kernels.bands import Grading
from neurotour.annealing.kernels.replicas import Engine
from neurotour.core.types import Floats
from neurotour.networks.boltzmann.update_order import Mode
from neurotour.problems.models.qubo import QUBO, State


def prepare(
    model: QUBO, optimum: State, losses: Floats, mode: Mode, schedule: Schedule, penalised: bool = False
) -> tuple[Engine, TemperatureRange]:
    """An engine and its temperatures, from what each flip loses in a local `optimum`."""
    temperatures = estimate_temperatures(model, optimum, losses.copy(), schedule)
    temperatures = temperatures._replace(stiff=temperatures.stiff or penalised)
    wanted = schedule.graded and is_open(schedule) and mode == "sequential" and not temperatures.stiff
    graded = grade(model, schedule.tuning.grading) if wanted else None
    if not graded:
        return Engine(model, temperatures.detail, mode, schedule.rule), temperatures
    grading, slope = graded
    own = estimate_temperatures(model, optimum, losses / grading.factors[grading.grades], schedule)
    temperatures = temperatures._replace(
        hot=slope.hot * own.hot, cold=slope.cold * own.cold, floor=slope.floor * own.floor, tail=own.tail
    )
    return Engine(model, temperatures.detail, mode, schedule.rule, grading), temperatures


def grade(model: QUBO, tuning: GradeTuning) -> tuple[Grading, Slope] | None:
    """None if the model is too small or too dense, or its neurons too much alike, to gain by it."""
    n, (starts, _, weights) = model.n, model.couplings
    if n < tuning.fewest or not 0 < len(weights) < tuning.densest * n * n:
        return None
    coupled, sizes = starts[1:] > starts[:-1], np.abs(weights)
    firsts = starts[:-1][coupled]
    strengths = np.add.reduceat(sizes, firsts)
    middle, furthest, logs = len(strengths) // 2, math.log(tuning.furthest), np.zeros(n)
    logs[coupled] = np.log(strengths)
    logs[coupled] -= math.log(np.partition(strengths, middle)[middle])
    if logs.std() < tuning.least_spread:
        return None
    slope = tuning.gentle
    if sizes.mean() <= tuning.alike * sizes.min():
        biases = model.linear[coupled] + np.add.reduceat(weights, firsts) / 2  # in the Ising form
        if (np.abs(biases) <= 1e-9 * strengths).all():
            slope = tuning.for_cuts
    steps = np.rint(logs.clip(-furthest, furthest) * (slope.power / math.log(tuning.step)))
    lowest = steps.min()
    factors = tuning.step ** np.arange(lowest, steps.max() + 1)
    return Grading((steps - lowest).astype(np.uint8), factors, slope.steepness), slope
