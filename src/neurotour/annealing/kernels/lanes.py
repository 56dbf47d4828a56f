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
from neurotour.core.jit import inline, kernel
from neurotour.core.simd import HALF, exceeds, load_halves, splat, store, where, widen
from neurotour.core.types import Floats
from neurotour.networks.boltzmann.thresholds import advance, place_of
from neurotour.networks.boltzmann.update_order import UpdateOrder, next_tick
from neurotour.problems.models.qubo import State


class Lanes(NamedTuple):
    """There are `HALF` replicas for each item of `halves`. The `wide` bands are those of the hubs."""

    neurons: State
    halves: tuple[int, ...]
    narrow: Bands
    wide: Bands
    rng: random.RandomState


@inline
def _start(lanes: Lanes, i: Any) -> np.uint64:
    return np.uint64(i) * np.uint64(HALF * len(lanes.halves))


@inline
def _row(lanes: Lanes, i: Any) -> Any:
    return load_halves(lanes.neurons, _start(lanes, i), lanes.halves)


@inline
def _field(couplings: QuantisedCouplings, lanes: Lanes, i: Any, like: Integers) -> Any:
    """Σ_j w_ij v_j + w_ii in the type of `like`. Partial sums may wrap around, since the whole fits."""
    connections = range(couplings.starts[i], couplings.starts[i + np.uint64(1)])
    total = splat(0, widen(_row(lanes, i), like))
    if couplings.shared:  # as in an unweighted graph: count the neighbours that are on, whose masks are −1
        for k in connections:
            total = total - widen(_row(lanes, couplings.neighbours[k]), like)
        total = total * splat(couplings.shared, total)
    else:
        for k in connections:
            total = total + where(_row(lanes, couplings.neighbours[k]), splat(couplings.weights[k], total))
    return total + splat(couplings.biases[i], total)


@inline
def _tried(couplings: QuantisedCouplings, lanes: Lanes, i: Any, thresholds: Integers, word: np.uint64) -> Any:
    """A neuron's masks after one trial. Its gain is the field, negated where the neuron is on."""
    own, field = _row(lanes, i), _field(couplings, lanes, i, thresholds)
    on = widen(own, field)
    return own ^ exceeds((field ^ on) - on, load_halves(thresholds, place_of(word), lanes.halves))


@inline
def _pass(couplings: QuantisedCouplings, lanes: Lanes, bands: Bands, temperature: float) -> None:
    word = random.bits(lanes.rng)
    for band in range(len(bands.factors)):
        thresholds = thresholds_of(bands, band, temperature, lanes.rng).values
        for i in range(np.uint64(bands.bounds[band]), np.uint64(bands.bounds[band + 1])):
            word = advance(word)
            store(lanes.neurons, _start(lanes, i), _tried(couplings, lanes, i, thresholds, word))


@kernel
def sweep(couplings: QuantisedCouplings, lanes: Lanes, temperatures: Floats) -> None:
    """At each temperature, try every neuron in turn."""
    for temperature in temperatures:
        _pass(couplings, lanes, lanes.narrow, temperature)
        _pass(couplings, lanes, lanes.wide, temperature)


@kernel
def sweep_together(
    couplings: QuantisedCouplings, lanes: Lanes, order: UpdateOrder, decided: State, temperatures: Floats
) -> None:
    """At each temperature, n trials in ticks. The neurons of one tick all decide on the same old state."""
    word = random.bits(lanes.rng)
    for temperature in temperatures:
        thresholds = thresholds_of(lanes.wide, 0, temperature, lanes.rng).values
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
