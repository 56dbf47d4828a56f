"""A model's weights as small whole numbers, laid out for the vector kernels.

The narrower the numbers, the more of them fit in a register. Weights that share a unit are kept exactly.
Others are rounded to a unit far below what the run has to tell apart. Widths follow from the largest field
that any state can give, so no sum can overflow.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurotour.core.jit import inline, kernel
from neurotour.core.simd import aligned, padded
from neurotour.core.types import Floats, UInt32s
from neurotour.networks.boltzmann.thresholds import LIMITS
from neurotour.problems.models.qubo import QUBO, State
from neurotour.problems.models.qubo_terms import Couplings

Integers = NDArray[Any]

_LARGEST_CONSENSUS = 2.0**60
_WIDER = {np.int8: np.int16, np.int16: np.int32, np.int32: np.int64, np.int64: np.int64}


class QuantisedCouplings(NamedTuple):
    """Connections in rows like `Couplings`, with the sign that makes the consensus a maximum.

    The fields of the first `narrow` neurons fit the weights' own type. Those of the rest, the hubs, need the
    type of `biases`. `shared` is the weight of every connection if they all have the same, or else 0.
    """

    starts: UInt32s
    neighbours: UInt32s
    weights: Integers
    biases: Integers
    narrow: int
    shared: int


class Quantisation(NamedTuple):
    """Quantised couplings, and how they relate to the model: their neuron `rank[i]` is variable i."""

    couplings: QuantisedCouplings
    unit: float
    exact: bool
    rank: UInt32s

    def variables(self, neurons: State) -> State:
        """The model's state, from masks in the couplings' order."""
        return -neurons.take(self.rank, axis=0)


def quantise(model: QUBO, detail: float, grades: NDArray[np.uint8] | None = None) -> Quantisation:
    """The narrowest couplings in which rounding disturbs each field by much less than `detail`.

    Apart from the hubs, neurons of one grade come side by side.
    """
    n, couplings = model.n, model.couplings
    reach, degrees = np.empty(n), couplings.starts[1:] - couplings.starts[:-1]
    sizes = _Sizes(*_measure(model.linear, couplings, reach), int(degrees.max()))
    # Rounding errors of ±unit/2, on neurons that are ±1/2 from their mean, add up like a random walk.
    kind, unit = _precision(sizes, detail / (2 * math.sqrt(len(couplings.weights) / n + 4)))
    exact, wide = unit == sizes.common, _WIDER[kind]
    # Each rounded weight can add a quarter of a unit to a field.
    narrow_limit = LIMITS[kind] - 0.5 if exact else LIMITS[kind] - sizes.degree / 4 - 1
    hub = reach > narrow_limit * unit
    # Hubs come last. Equal degrees side by side help branch prediction, and equal colours are not connected.
    short = np.min_scalar_type(sizes.degree + 1)  # NumPy sorts short keys several times as fast
    keys = [
        colour(couplings).astype(short),
        degrees.astype(short),
        *([] if grades is None else [grades]),
        hub,
    ]
    order = np.lexsort(keys).astype(np.uint32)
    rank = np.empty(n, np.uint32)
    rank[order] = np.arange(n, dtype=np.uint32)
    entries = len(couplings.weights)
    starts, neighbours = np.zeros(n + 1, np.uint32), np.empty(entries, np.uint32)
    empty = QuantisedCouplings(
        starts, neighbours, np.empty(entries, kind), np.empty(n, wide), n - int(hub.sum()), 0
    )
    shared = _round_weights(model.linear, couplings, model.sign * unit, order, rank, empty)
    return Quantisation(empty._replace(shared=shared), unit, exact, rank)


class _Sizes(NamedTuple):
    """The largest field and weight, the sum of all largest fields, the unit that the weights share or else 0,
    and the most connections of any neuron.
    """

    field: float
    weight: float
    total: float
    common: float
    degree: int


def _precision(sizes: _Sizes, coarsest: float) -> tuple[Any, float]:
    """The type of the weights, and their unit."""
    for kind, wide in _WIDER.items():
        finest = max(sizes.weight / (LIMITS[kind] - 1), sizes.total / _LARGEST_CONSENSUS)
        if sizes.common >= max(finest, sizes.field / (LIMITS[wide] - 1)):
            return kind, sizes.common
        for fields in (kind, wide):
            unit = max(finest, sizes.field / max(LIMITS[fields] - sizes.degree / 4 - 2, 1))
            if unit <= coarsest and kind is not np.int8 and LIMITS[fields] > sizes.degree:
                return kind, unit
    return kind, unit


def colour(couplings: Couplings | QuantisedCouplings) -> UInt32s:
    """A number for each neuron such that no two with the same are connected."""
    n = len(couplings.starts) - 1
    colours = np.zeros(n, np.uint32)
    _colour(couplings.starts, couplings.neighbours, colours, np.zeros(n + 2, np.uint32))
    return colours


def dense_rows(couplings: QuantisedCouplings) -> Integers:
    """The weights as a square matrix whose rows are padded to whole vectors."""
    n = len(couplings.biases)
    rows = aligned((n, padded(n)), couplings.weights.dtype)
    _spread(couplings, rows)
    return rows


@kernel
def _colour(starts: UInt32s, neighbours: UInt32s, colours: UInt32s, taken: UInt32s) -> None:
    """Greedily, from 1. `taken[c]` names the last neuron that had a neighbour of colour c."""
    for i in range(len(colours)):
        for k in range(starts[i], starts[i + 1]):
            taken[colours[neighbours[k]]] = i + 1
        colours[i] = 1
        while taken[colours[i]] == i + 1:
            colours[i] += 1


@kernel
def _measure(linear: Floats, couplings: Couplings, reach: Floats) -> tuple[float, float, float, float]:
    """Fill in the largest size that each neuron's field can have. Returns the first four of `_Sizes`."""
    widest = heaviest = total = 0.0
    for i in range(len(linear)):
        signed = size = top = 0.0
        for k in range(couplings.starts[i], couplings.starts[i + 1]):
            signed += couplings.weights[k]
            size += abs(couplings.weights[k])
            top = max(top, abs(couplings.weights[k]))
        reach[i] = abs(linear[i] + signed / 2) + size / 2
        widest, heaviest, total = max(widest, reach[i]), max(heaviest, top), total + reach[i]
    unit, slack = 0.0, widest * 2.0**-50
    for values in (couplings.weights, linear):
        for value in values:
            if abs(value) != unit:
                unit = _common_unit(unit, abs(value), slack)
                if 0.0 < unit < slack:
                    return widest, heaviest, total, 0.0
    return widest, heaviest, total, unit if widest else 1.0


@inline
def _common_unit(unit: float, value: float, slack: float) -> float:
    """Euclid's algorithm. Decimals such as 0.1 are not exact in binary, so a remainder of `slack` is let
    pass, but only beside a unit so much larger that this is no coincidence.
    """
    while unit > 0.0:
        rest = abs(value - unit * np.rint(value / unit))
        if rest == 0.0 or unit < slack or (rest <= slack and unit > slack * 2.0**24):
            return unit
        unit, value = rest, unit
    return value


@kernel
def _round_weights(
    linear: Floats, couplings: Couplings, unit: float, order: UInt32s, rank: UInt32s, out: QuantisedCouplings
) -> int:
    """Renumber the neurons and round their weights. Returns the weight that all share, or 0."""
    starts, neighbours, weights, biases = out.starts, out.neighbours, out.weights, out.biases
    at, alike = 0, True
    for place, i in enumerate(order):
        # With half of what rounding took, a field is right on average and a cut keeps its symmetry.
        bias = linear[i] / unit
        for k in range(couplings.starts[i], couplings.starts[i + 1]):
            weight = couplings.weights[k] / unit
            neighbours[at], weights[at] = rank[couplings.neighbours[k]], np.rint(weight)
            bias += (weight - np.rint(weight)) / 2
            alike &= weights[at] == weights[0]
            at += 1
        starts[place + 1], biases[place] = at, np.rint(bias)
    return weights[0] if alike and at else 0


@kernel
def _spread(couplings: QuantisedCouplings, rows: Integers) -> None:
    for i in range(len(rows)):
        for k in range(couplings.starts[i], couplings.starts[i + 1]):
            rows[i, couplings.neighbours[k]] = couplings.weights[k]
