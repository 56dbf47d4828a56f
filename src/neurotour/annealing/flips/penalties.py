"""Shrinking huge penalties to a size that forbids the same states.

A float has 16 digits, so a sum that holds a penalty of 1e18 has no room for a cost of 1. The machine
therefore runs on a model with the same variables and the same optima, whose penalties are no larger than
they need to be. Answers are always scored on the original.
"""

import math
from typing import NamedTuple

import numpy as np

from neurotour.core.types import Flags, Floats, Int32s
from neurotour.problems.models.qubo import QUBO
from neurotour.problems.models.qubo_terms import LARGEST, has_huge_weights

_GAP = 2.0**16  # a ratio of weights that no longer fits 16-bit arithmetic, and so sets a tier apart
BLIND = 2.0**45  # a ratio of weights at which sums may lose the small ones, so that nothing is proven
_TIERS = 4  # of penalties, such as 1e30 over 1e18, that are shrunk one after the other
_BARRIER = 40  # temperatures: a penalty this large is paid with a probability of e⁻⁴⁰, which is never


class Softened(NamedTuple):
    """`penalised` says that a tier of penalties was found, so that the model is known to be stiff."""

    model: QUBO
    penalised: bool


def soften(model: QUBO, temperature: float = 0.0) -> Softened:
    """The model itself, unless it has huge weights. Penalties stay prohibitive at the given temperature."""
    if not model.has_huge_weights(_GAP):
        return Softened(model, False)
    n, margin, in_spins = model.n, _BARRIER * temperature, model.spin_form is not None
    linear = model.linear if model.spin_form is None else 2 * model.spin_form.fields
    # One array of costs to minimise: the linear terms, and then the couplings.
    costs = -model.sign * np.concatenate((linear, model.couplings.weights))
    given, penalised = costs, False
    for _ in range(_TIERS):
        before = costs
        if (shrunk := _shrink_top_tier(model, costs, margin)) is not None:
            costs, penalised = shrunk, True
        if not in_spins:
            costs = _capped(model, costs, margin)
        if np.array_equal(costs, before) or not has_huge_weights(costs[:n], costs[n:], _GAP):
            break
    if np.array_equal(costs, given):  # as where a few weights are tiny by chance
        return Softened(model, penalised)
    if in_spins and has_huge_weights(costs[:n], costs[n:], BLIND):
        return Softened(model, False)  # the small weights would be rounded away again
    costs = -model.sign * costs
    return Softened(model.with_weights(_linear_in_bits(model, costs), costs[n:]), penalised)


def _linear_in_bits(model: QUBO, costs: Floats) -> Floats:
    """Costs in spin form leave out what the couplings add to the linear terms."""
    linear, weights = costs[: model.n], costs[model.n :]
    if model.spin_form is None:
        return linear
    return linear - np.bincount(model.couplings.rows(), weights, model.n) / 2


def _shrink_top_tier(model: QUBO, costs: Floats, margin: float) -> Floats | None:
    """Smaller costs with the same optima, if the largest are multiples of a unit.

    Huge couplings tie variables into groups. Each group adds unit × K(x) to the objective, with a whole
    number K and a unit of its own, and a small rest R(x) remains. Under any unit above what R could gain, the
    optimum has the least K in every group, and then the least R. Equalities and one-hot groups are like this.
    """
    sizes = np.unique(np.abs(costs[costs != 0]))
    gaps = np.flatnonzero(sizes[1:] > _GAP * sizes[:-1])
    if not len(gaps):
        return None
    largest_small = float(sizes[gaps[-1]])
    huge = np.abs(costs) > largest_small
    groups = _tied_groups(model, huge[model.n :])
    rows = model.couplings.rows()
    units = _common_units(costs[huge], np.concatenate((groups, groups[rows]))[huge])
    rest, multiples = costs.copy(), np.zeros_like(costs)
    rest[huge] = _remainder(costs[huge], units)
    multiples[huge] = np.rint((costs[huge] - rest[huge]) / units)

    # Mending one group changes R by at most the sum of the largest fields of its variables.
    linear, weights = _linear_in_bits(model, rest), rest[model.n :]
    rises, falls = (np.bincount(rows, np.maximum(side, 0), model.n) for side in (weights, -weights))
    largest_fields = np.maximum(linear + rises, falls - linear)
    needed = np.bincount(groups, largest_fields).max() + largest_small + margin
    # A power of two times a weight of the next tier keeps that tier's own unit.
    new_unit = math.ldexp(largest_small, math.ceil(math.log2(needed) - math.log2(largest_small)))
    return multiples * new_unit + rest if new_unit < units.min(initial=np.inf) else None


def _tied_groups(model: QUBO, tied: Flags) -> Int32s:
    """A number for each variable, which is the same for those that the `tied` couplings connect."""
    from scipy.sparse import coo_array, csgraph

    ends = model.couplings.rows()[tied], model.couplings.neighbours[tied]
    return csgraph.connected_components(coo_array((tied[tied], ends), (model.n, model.n)), directed=False)[1]


def _common_units(values: Floats, groups: Int32s) -> Floats:
    """For each value, the unit of its group, by Euclid's algorithm.

    It passes over remainders as small as the costs that ride on a penalty.
    """
    units = np.full(groups.max(initial=0) + 1, np.inf)
    np.minimum.at(units, groups, np.abs(values))
    negligible = units / _GAP
    while True:
        largest = np.zeros_like(units)
        np.maximum.at(largest, groups, np.abs(_remainder(values, units[groups])))
        if (largest <= negligible).all():
            return units[groups]
        units = np.where(largest > negligible, largest, units)


def _remainder(values: Floats, unit: Floats) -> Floats:
    """The exact distance from the nearest multiple of the unit, with its sign."""
    remainder = np.fmod(values, unit)
    return remainder - unit * np.rint(remainder / unit)


def _capped(model: QUBO, costs: Floats, margin: float) -> Floats:
    """Cut each weight that forbids a pair, or fixes a variable, to twice what could be gained against it."""
    n, rows, neighbours = model.n, model.couplings.rows(), model.couplings.neighbours
    linear, weights = costs[:n], costs[n:]
    margin += np.abs(costs[costs != 0]).min(initial=LARGEST)
    rewards = np.bincount(rows, np.maximum(-weights, 0), n)
    # The most that a variable can gain by being on, with room for the rounding of that sum.
    gains = np.maximum(rewards - linear, 0) + 2.0**-40 * rewards
    weights = np.minimum(weights, 2 * np.minimum(gains[rows], gains[neighbours]) + margin)
    charges = np.bincount(rows, np.maximum(weights, 0), n)
    linear = np.clip(linear, -2 * charges - margin, 2 * rewards + margin)
    return np.concatenate((linear, weights))
