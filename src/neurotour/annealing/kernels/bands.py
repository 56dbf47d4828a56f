"""Bands of neurons that lie side by side and share a temperature, with a table of thresholds for each."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurotour.core import random
from neurotour.core.jit import inline
from neurotour.core.types import Floats, UInt32s
from neurotour.networks.boltzmann.thresholds import (
    AcceptanceRule,
    Thresholds,
    make_thresholds,
    noise_table,
    set_temperature,
)

Noise = NDArray[np.float32]

_SLACK = 0.04  # filling many tables more often than this would take longer than a short anneal


class Grading(NamedTuple):
    """Variable i runs at `factors[grades[i]]` times the machine's temperature T.

    At its own temperature t, it takes a flip that loses L with probability exp(−(L / t) ** `steepness`).
    """

    grades: NDArray[np.uint8]
    factors: Floats
    steepness: float


class Bands(NamedTuple):
    """Band b has the neurons from `bounds[b]` to `bounds[b + 1]`, and runs at `factors[b]` times T.

    A table is kept until its temperature is off by the share `slack`. The other fields are those of
    `Thresholds`, with a row of `values` and an item of `levels` for each band.
    """

    bounds: UInt32s
    factors: Floats
    slack: float
    noise: Noise
    values: NDArray[Any]
    limit: float
    levels: Floats


def make_bands(
    kind: Any, rule: AcceptanceRule, bounds: UInt32s, factors: Floats, steepness: float = 1.0
) -> Bands:
    noise, values, limit, level = make_thresholds(kind, rule)
    if steepness != 1:
        noise, stretch = _steep_noise(steepness)
        factors = factors / stretch
    count = len(factors)
    slack, levels = _SLACK if count > 1 else 0.0, level.repeat(count)
    return Bands(bounds, factors, slack, noise, np.empty((count, len(values)), kind), limit, levels)


@functools.cache
def _steep_noise(steepness: float) -> tuple[Noise, float]:
    """A table, and the factor by which it is stretched to join the tail that `set_temperature` draws."""
    usual = noise_table("metropolis")
    steep = -((-usual) ** (1 / steepness))
    stretch = float(usual.min() / steep.min())
    return (stretch * steep).astype(np.float32), stretch


@inline
def thresholds_of(bands: Bands, band: int, temperature: float, rng: random.RandomState) -> Thresholds:
    """A band's table for one sweep."""
    own = temperature * bands.factors[band]
    if abs(own - bands.levels[band]) < bands.slack * own:
        own = bands.levels[band]
    table = Thresholds(bands.noise, bands.values[band], bands.limit, bands.levels[band:])
    set_temperature(table, own, rng)
    return table
