"""Tabu search (Glover, 1986) on a chain's fields, for models whose penalties freeze the machine.

Every step between two feasible states of such a model first breaks a constraint. A temperature that allows
this drowns the small terms, and one that respects them allows nothing. Tabu search needs no temperature: it
always makes the best flip, however bad, and bars that neuron for a while.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurotour.annealing.kernels.chain import Chain, flip, gains, keep_if_best
from neurotour.annealing.kernels.quantise import QuantisedCouplings
from neurotour.core import random
from neurotour.core.jit import inline, kernel
from neurotour.core.simd import LANES, exceeds, largest, load, lowest_bit, splat, true_lanes, where


@inline
def _allowed_gains(chain: Chain, barred_until: NDArray[np.int32], step: int, first: int) -> Any:
    """The gains, with the lowest possible for a barred neuron unless it would set a record."""
    gain, limit = gains(chain, first), np.int64(chain.bands.limit)
    until = load(barred_until, first)
    barred = exceeds(until, splat(step, until))
    barred = barred ^ where(barred, exceeds(gain, splat(min(chain.lead[0], limit), gain)))
    return gain - where(barred, gain + splat(limit, gain))


@kernel
def search(
    couplings: QuantisedCouplings, chain: Chain, barred_until: NDArray[np.int32], tenure: int, steps: int
) -> None:
    """Make `steps` flips, each barred for up to `tenure` steps. Ties are broken at random."""
    width = len(chain.fields)
    for step in range(steps):
        first = LANES * random.below(chain.rng, width // LANES)
        best, chosen = -np.int64(chain.bands.limit), -1
        for _ in range(width // LANES):
            first = first + LANES if first + LANES < width else 0
            top = np.int64(largest(_allowed_gains(chain, barred_until, step, first)))
            if top > best:
                best, chosen = top, first
        if chosen >= 0:
            gain = _allowed_gains(chain, barred_until, step, chosen)
            ties = true_lanes(exceeds(gain, splat(best - 1, gain)))
            later = ties & (-1 << random.below(chain.rng, LANES))
            i = chosen + lowest_bit(later if later else ties)
            barred_until[i] = step + 2 + random.below(chain.rng, tenure)
            keep_if_best(chain, flip(couplings, chain, np.uint64(i)))
    for i in range(width):
        barred_until[i] = max(barred_until[i] - steps, 0)
