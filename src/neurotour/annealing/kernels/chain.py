"""One replica of the machine that keeps its fields, so that only a flip costs more than a comparison.

Vectors run along the neurons here: `LANES` trials at once, and whole rows of a dense model. This beats
`lanes` where rows are long, where few trials succeed, and where one long run is worth more than many.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurotour.annealing.kernels.bands import Bands, thresholds_of
from neurotour.annealing.kernels.quantise import Integers, QuantisedCouplings
from neurotour.core import random
from neurotour.core.jit import inline, kernel
from neurotour.core.simd import LANES, exceeds, load, lowest_bit, store, true_lanes, widen
from neurotour.core.types import Floats
from neurotour.networks.boltzmann.thresholds import advance, place_of
from neurotour.problems.models.qubo import State


class Chain(NamedTuple):
    """`neurons` holds masks, 0 for off and −1 for on, and `best` is the best state seen, ahead by `lead[0]`.

    `rows` has the weights of a dense model, and is empty for a sparse one. The arrays are padded to whole
    vectors with neurons that never flip, and each band begins with a vector.
    """

    rows: Integers
    neurons: State
    fields: Integers
    best: State
    lead: NDArray[np.int64]
    bands: Bands
    rng: random.RandomState


@inline
def flip(couplings: QuantisedCouplings, chain: Chain, i: Any) -> int:
    """Flip one neuron and tell its neighbours. Returns the gain."""
    fields, width = chain.fields, len(chain.fields)
    step = 2 * chain.neurons[i] + 1
    chain.neurons[i] = ~chain.neurons[i]
    if not len(chain.rows):
        for k in range(couplings.starts[i], couplings.starts[i + np.uint64(1)]):
            fields[couplings.neighbours[k]] += step * couplings.weights[k]
    elif step > 0:
        for j in range(0, width, LANES):
            store(fields, j, load(fields, j) + widen(load(chain.rows, np.int64(i) * width + j), fields))
    else:
        for j in range(0, width, LANES):
            store(fields, j, load(fields, j) - widen(load(chain.rows, np.int64(i) * width + j), fields))
    return step * fields[i]


@inline
def gains(chain: Chain, first: int) -> Any:
    """The gains of the `LANES` neurons from `first` on. (x ^ mask) − mask negates x where the mask is on."""
    on = widen(load(chain.neurons, first), chain.fields)
    return (load(chain.fields, first) ^ on) - on


@inline
def keep_if_best(chain: Chain, gained: int) -> None:
    chain.lead[0] -= gained
    if chain.lead[0] <= 0:
        chain.lead[0] = 0
        for first in range(0, len(chain.best), LANES):
            store(chain.best, first, load(chain.neurons, first))


@kernel
def start(couplings: QuantisedCouplings, chain: Chain, state: State) -> None:
    """Take on a state of masks."""
    n = len(couplings.biases)
    for i in range(len(chain.fields)):
        chain.neurons[i] = 0
        chain.fields[i] = couplings.biases[i] if i < n else -chain.bands.limit
    for i in range(n):
        if state[i]:
            flip(couplings, chain, np.uint64(i))
    chain.lead[0] = 0
    keep_if_best(chain, 0)


@kernel
def sweep(couplings: QuantisedCouplings, chain: Chain, entangled: State, temperatures: Floats) -> int:
    """At each temperature, try every neuron in turn. Returns the number of flips.

    The trials that follow a flip in the same vector are repeated only if that vector is `entangled`: if some
    of its neurons are connected.
    """
    flips, bands = 0, chain.bands
    for temperature in temperatures:
        gained = 0
        for band in range(len(bands.factors)):
            thresholds, word = (
                thresholds_of(bands, band, temperature, chain.rng).values,
                random.bits(chain.rng),
            )
            for first in range(np.int64(bands.bounds[band]), np.int64(bands.bounds[band + 1]), LANES):
                word = advance(word)
                on = widen(load(chain.neurons, first), chain.fields)
                draws = load(thresholds, place_of(word))
                accepted = true_lanes(exceeds((load(chain.fields, first) ^ on) - on, draws))
                while accepted:
                    lane = lowest_bit(accepted)
                    gained += flip(couplings, chain, np.uint64(first + lane))
                    flips += 1
                    if entangled[first // LANES]:
                        accepted = true_lanes(exceeds((load(chain.fields, first) ^ on) - on, draws))
                        accepted &= -2 << lane  # only the lanes after this one
                    else:
                        accepted &= accepted - 1  # clears the lowest bit
        keep_if_best(chain, gained)
    return flips


@kernel
def sweep_at_random(couplings: QuantisedCouplings, chain: Chain, temperatures: Floats) -> None:
    """At each temperature, n trials of neurons drawn at random. There must be only one band."""
    n = len(couplings.biases)
    for temperature in temperatures:
        thresholds = thresholds_of(chain.bands, 0, temperature, chain.rng).values
        word, gained = random.bits(chain.rng), 0
        for _ in range(n):
            i, word = np.uint64(random.below(chain.rng, n)), advance(word)
            if (2 * chain.neurons[i] + 1) * chain.fields[i] > thresholds[place_of(word)]:
                gained += flip(couplings, chain, i)
        keep_if_best(chain, gained)


@kernel
def find_entangled(couplings: QuantisedCouplings, entangled: State) -> None:
    for i in range(len(couplings.biases)):
        for k in range(couplings.starts[i], couplings.starts[i + 1]):
            if couplings.neighbours[k] // LANES == i // LANES:
                entangled[i // LANES] = 1
                break
