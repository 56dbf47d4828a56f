"""Many replicas of the machine at once, one in each lane of a vector.

Row i of `neurons` holds neuron i of every replica as a mask. Each field is summed afresh, which costs one
vector addition for each connection, however many of the replicas flip.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurotour.annealing.kernels.bands import Bands, thresholds_of
from neurotour.annealing.kernels.quantise import Integers, QuantisedCouplings
from neurotour.core import random
from neurotour.core.jit import helper, inline, kernel
from neurotour.core.simd import HALF, exceeds, load_halves, splat, store, where, widen
from neurotour.core.types import Floats
from neurotour.networks.boltzmann.thresholds import advance, place_of
from neurotour.networks.boltzmann.update_order import UpdateOrder, next_tick
from neurotour.problems.models.qubo import State


class Lanes(NamedTuple):
    """There are `HALF` replicas for each item of `halves`."""

    neurons: State
    halves: tuple[int, ...]
    rng: random.RandomState


@inline
def _start(lanes: Lanes, i: Any) -> np.uint64:
    return np.uint64(i) * np.uint64(HALF * len(lanes.halves))


@inline
def _row(lanes: Lanes, i: Any) -> Any:
    return load_halves(lanes.neurons, _start(lanes, i), lanes.halves)


@inline
def _term(couplings: QuantisedCouplings, lanes: Lanes, k: Any, like: Any, counting: bool) -> Any:
    """What connection k adds to a field. When `counting`, that is the neighbour's mask, −1 if it is on."""
    row = _row(lanes, couplings.neighbours[k])
    return widen(row, like) if counting else where(row, splat(couplings.weights[k], like))


@inline
def _sum(couplings: QuantisedCouplings, lanes: Lanes, i: Any, like: Integers, counting: bool) -> Any:
    """A neuron's terms. Two sums take turns, since each addition has to wait for the one before it."""
    one = np.uint64(1)
    k, end = np.uint64(couplings.starts[i]), np.uint64(couplings.starts[i + one])
    first = second = splat(0, widen(_row(lanes, i), like))
    if (end - k) & one:
        first, k = _term(couplings, lanes, k, first, counting), k + one
    while k < end:
        first = first + _term(couplings, lanes, k, first, counting)
        second = second + _term(couplings, lanes, k + one, second, counting)
        k += np.uint64(2)
    return first + second


@inline
def _field(couplings: QuantisedCouplings, lanes: Lanes, i: Any, like: Integers) -> Any:
    """Σ_j w_ij v_j + w_ii in the type of `like`. Partial sums may wrap around, since the whole fits."""
    if couplings.shared:  # as in an unweighted graph
        total = _sum(couplings, lanes, i, like, True)
        total = total * splat(-couplings.shared, total)
    else:
        total = _sum(couplings, lanes, i, like, False)
    return total + splat(couplings.biases[i], total)


@inline
def _tried(couplings: QuantisedCouplings, lanes: Lanes, i: Any, thresholds: Integers, word: np.uint64) -> Any:
    """A neuron's masks after one trial. Its gain is the field, negated where the neuron is on."""
    own, field = _row(lanes, i), _field(couplings, lanes, i, thresholds)
    on = widen(own, field)
    return own ^ exceeds((field ^ on) - on, load_halves(thresholds, place_of(word), lanes.halves))


@helper
def _try_band(
    couplings: QuantisedCouplings, lanes: Lanes, first: Any, end: Any, thresholds: Integers
) -> None:
    word = random.bits(lanes.rng)
    for i in range(np.uint64(first), np.uint64(end)):
        word = advance(word)
        store(lanes.neurons, _start(lanes, i), _tried(couplings, lanes, i, thresholds, word))


@inline
def _pass(couplings: QuantisedCouplings, lanes: Lanes, bands: Bands, temperature: float) -> None:
    for band in range(len(bands.factors)):
        thresholds = thresholds_of(bands, band, temperature, lanes.rng).values
        _try_band(couplings, lanes, bands.bounds[band], bands.bounds[band + 1], thresholds)


@kernel
def sweep(
    couplings: QuantisedCouplings, lanes: Lanes, narrow: Bands, wide: Bands, temperatures: Floats
) -> None:
    """At each temperature, try every neuron in turn. The `wide` bands are those of the hubs."""
    for temperature in temperatures:
        _pass(couplings, lanes, narrow, temperature)
        _pass(couplings, lanes, wide, temperature)


@kernel
def sweep_together(
    couplings: QuantisedCouplings,
    lanes: Lanes,
    wide: Bands,
    order: UpdateOrder,
    decided: State,
    temperatures: Floats,
) -> None:
    """At each temperature, n trials in ticks. The neurons of one tick all decide on the same old state."""
    word = random.bits(lanes.rng)
    for temperature in temperatures:
        thresholds = thresholds_of(wide, 0, temperature, lanes.rng).values
        left = len(couplings.biases)
        while left > 0:
            first, end = next_tick(order, temperature, lanes.rng)
            for k in range(first, end):
                word = advance(word)
                masks = _tried(couplings, lanes, np.uint64(order.neurons[k]), thresholds, word)
                store(decided, _start(lanes, k), masks)
            for k in range(first, end):
                masks = load_halves(decided, _start(lanes, k), lanes.halves)
                store(lanes.neurons, _start(lanes, order.neurons[k]), masks)
            left -= end - first


@kernel
def consensus(couplings: QuantisedCouplings, lanes: Lanes, out: NDArray[np.int64]) -> None:
    """Twice the consensus of each replica, in the couplings' units: Σ_i v_i (field_i + w_ii)."""
    total = splat(0, load_halves(out, 0, lanes.halves))
    for i in range(np.uint64(len(couplings.biases))):
        if i < couplings.narrow:
            field = widen(_field(couplings, lanes, i, couplings.weights), out)
        else:
            field = widen(_field(couplings, lanes, i, couplings.biases), out)
        total = total + where(_row(lanes, i), field + splat(couplings.biases[i], total))
    store(out, 0, total)


@kernel
def copy_lanes(neurons: State, ranking: NDArray[np.int64], count: int) -> None:
    """Replace the first `count` replicas of a ranking by the last `count`."""
    for i in range(len(neurons)):
        for k in range(count):
            neurons[i, np.uint64(ranking[k])] = neurons[i, np.uint64(ranking[len(ranking) - 1 - k])]


@kernel
def scatter(neurons: NDArray[np.uint64], rng: random.RandomState) -> None:
    """Set masks at random, eight to a word."""
    for k in range(len(neurons)):
        neurons[k] = (random.bits(rng) & np.uint64(0x0101010101010101)) * np.uint64(255)
