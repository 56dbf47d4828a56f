"""SplitMix64 (Steele, Lea and Flood, 2014): a generator whose whole state is one word.

Each task owns its state, so results do not depend on which thread runs it.
"""

import numpy as np
from numpy.typing import NDArray

from neurotour.core.jit import inline

RandomState = NDArray[np.uint64]

_WORD = 2**64 - 1
_GOLDEN = 0x9E3779B97F4A7C15
_FIRST = 0xBF58476D1CE4E5B9
_SECOND = 0x94D049BB133111EB


def stream(seed: int, *path: int) -> RandomState:
    """The state of an independent stream for the task that `path` names, such as (round, replica)."""
    word = 0
    for part in (seed, *path):
        word = (word + int(part) + _GOLDEN) & _WORD
        word = ((word ^ word >> 30) * _FIRST) & _WORD
        word = ((word ^ word >> 27) * _SECOND) & _WORD
        word ^= word >> 31
    return np.array([word], np.uint64)


def streams(seed: int, count: int) -> RandomState:
    """A row for each of many streams. They are at least 2³² draws apart."""
    return stream(seed) + (np.arange(count, dtype=np.uint64) << np.uint64(32))[:, None]


@inline
def bits(state: RandomState) -> np.uint64:
    """64 random bits."""
    word = state[0] + np.uint64(_GOLDEN)
    state[0] = word
    word = (word ^ (word >> np.uint64(30))) * np.uint64(_FIRST)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(_SECOND)
    return word ^ (word >> np.uint64(31))


@inline
def below(state: RandomState, count: int) -> int:
    """A whole number in [0, count), for a count under 2³²."""
    return np.int64(((bits(state) >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))  # type: ignore[return-value]


@inline
def uniform(state: RandomState) -> float:
    """A float in [0, 1)."""
    return np.int64(bits(state) >> np.uint64(11)) * 2.0**-53
