"""A model made ready for the kernels in `bits`, and the replicas that run on it."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurotour.annealing.kernels import bits
from neurotour.annealing.kernels.replicas import Engine
from neurotour.core import random
from neurotour.core.simd import LANES, aligned
from neurotour.core.types import UInt32s
from neurotour.problems.models.qubo import State


class Linked(NamedTuple):
    """A model as links of one `strength`, in the objective's units. Their neuron `rank[i]` is variable i.

    A heavier coupling is several links. A bias is links to one last neuron, which stays off.
    """

    links: bits.Links
    strength: float
    steepness: float
    rank: UInt32s


def link(engine: Engine, most: float) -> Linked | None:
    """None unless the model can be written exactly, with at `most` that many links for each coupling."""
    starts, neighbours, weights, biases, _, _ = engine.couplings
    n = engine.n
    if not engine.quantisation.exact or weights.dtype != np.int8:
        return None
    # With spins of ±1, twice a neuron's field is Σ weight × neighbour + bias, for these biases.
    owners = np.repeat(np.arange(n), np.diff(starts))
    biases = 2 * biases.astype(np.int64) + np.bincount(owners, weights, n).astype(np.int64)
    pulls = np.concatenate((weights, -biases, -biases))
    unit = int(np.gcd.reduce(pulls))
    counts = np.abs(pulls) // unit
    if counts.sum() > most * len(weights):
        return None
    # A link has a row at each of its ends, and the last neuron's spin is −1.
    everyone, last = np.arange(n), np.full(n, n)
    owners = np.repeat(np.concatenate((owners, everyone, last)), counts)
    ends = np.repeat(np.concatenate((neighbours, last, everyone)), counts)
    opposed = np.repeat(-(pulls < 0).astype(np.int8), counts)

    strength = unit * engine.quantisation.unit / 2
    return _in_bands(engine, owners, ends, opposed, strength)


def _in_bands(
    engine: Engine, owners: NDArray[np.int64], ends: NDArray[np.int64], opposed: bits.Bits, strength: float
) -> Linked:
    """Renumber the neurons, so that those with equally many links lie side by side."""
    n, grading = engine.n, engine.grading
    degrees = np.bincount(owners, minlength=n + 1)
    order = np.append(degrees[:n].argsort(kind="stable"), n)
    place = order.argsort()
    by_owner, degrees = place[owners].argsort(kind="stable"), degrees[order]
    bounds = np.append(np.flatnonzero(np.diff(degrees[:n], prepend=-1)), n)
    rank, factors = place[engine.quantisation.rank], np.ones(n)
    if grading:
        factors[rank] = grading.factors[grading.grades]
    planes = [max(int(degree).bit_length(), bits.LOW_PLANES) for degree in degrees[bounds[:-1]]]
    links = bits.Links(
        np.append(0, degrees.cumsum()).astype(np.uint32),
        (LANES * place[ends[by_owner]]).astype(np.uint32),
        opposed[by_owner],
        bounds.astype(np.uint32),
        np.add.reduceat(factors, bounds[:-1]) / np.diff(bounds),
        np.cumsum([0, *planes], dtype=np.uint32),
    )
    return Linked(links, strength, grading.steepness if grading else 1.0, rank.astype(np.uint32))


@functools.cache
def _rarest() -> bits.Bits:
    """In each bit, row c marks the first c places of a fixed random order."""
    marks, rows = np.zeros((bits.PLACES + 1, bits.PLACES), np.uint8), np.arange(1, bits.PLACES + 1)
    for bit in range(8):
        marks[rows, np.random.PCG64(bit).random_raw(bits.PLACES).argsort()] |= 1 << bit
    marks = np.bitwise_or.accumulate(marks.view(np.uint64)).view(np.int8)
    return np.hstack((marks, marks[:, :LANES]))


class Population:
    """512 replicas, from random states."""

    size = bits.REPLICAS

    def __init__(self, linked: Linked, rng: random.RandomState) -> None:
        self._linked, links = linked, linked.links
        self._draw = np.random.default_rng(rng)
        neurons = aligned((len(links.starts) - 1, LANES), np.int8)
        self._words = neurons.view(np.uint64)
        self._words[:-1] = self._draw.bit_generator.random_raw(self._words[:-1].shape)
        tables = aligned((int(links.planes[-1]), bits.WIDTH), np.int8)
        high = aligned((max(len(links.ends).bit_length(), bits.LOW_PLANES), LANES), np.int8)
        self._machine = bits.Machine(neurons, tables, high, rng)

    def sweep(self, temperature: float, sweeps: int) -> None:
        """The temperature is in the objective's units."""
        links, strength, steepness, _ = self._linked
        bits.fill_tables(links, self._machine.tables, _rarest(), temperature / strength, steepness)
        bits.sweep(links, self._machine, sweeps)

    def consensus(self) -> NDArray[np.int64]:
        """Each replica's consensus apart from a constant, in halves of a link's strength."""
        holding = np.empty(self.size, np.int64)
        bits.count_holding(self._linked.links, self._machine, holding)
        return holding

    def select(self) -> None:
        """Each replica meets a rival, and becomes a copy of that if it is worse."""
        # Rivals lie at one offset in words and one in bits, so that a rotation brings all into place.
        across, along = divmod(int(self._draw.integers(1, self.size)), 64)
        replicas = np.arange(self.size)
        rivals = (replicas // 64 + across) % 8 * 64 + (replicas + along) % 64
        scores = self.consensus()
        losers = np.packbits(scores < scores[rivals], bitorder="little").view(np.uint64)
        bits.copy_rivals(self._words, losers, across, along, np.empty_like(losers))

    def state(self, replica: int) -> State:
        return self._machine.neurons[:, replica >> 3].take(self._linked.rank) >> (replica & 7) & 1
