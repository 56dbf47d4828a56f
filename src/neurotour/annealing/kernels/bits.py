"""512 replicas of the machine, one in each bit of a vector, for a model whose couplings are alike in size.

The model is a set of links of one strength, each of which holds if its two neurons agree, or if they differ.
A flip loses that strength for each of the neuron's links that holds, and gains it for each other. So a trial
only has to count, which adders made of logic do for all replicas at once: plane p of a counter is a vector
with bit p of every replica's count. The counter starts at a random number, chosen so that it overflows just
where the flip is refused.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurotour.core import random
from neurotour.core.jit import inline, kernel
from neurotour.core.simd import LANES, load, splat, store
from neurotour.core.types import Floats, UInt32s
from neurotour.networks.boltzmann.thresholds import advance

Bits = NDArray[np.int8]

REPLICAS = 8 * LANES
LOW_PLANES = 4  # of a counter, which stay in registers
_BLOCK = 1 << LOW_PLANES  # links, which can make those overflow at most once
_PLACE_BITS = 10
PLACES = 1 << _PLACE_BITS  # in a table of random numbers, whose end repeats its beginning
WIDTH = PLACES + LANES


class Links(NamedTuple):
    """Neuron i's links are those from `starts[i]` on. Link k ends at the byte `ends[k]` of the neurons, and
    `opposed[k]` is −1 if it holds where its ends differ, or else 0.

    The neurons from `bounds[b]` to `bounds[b + 1]` are a band. They have equally many links, run at
    `factors[b]` times the temperature, and have the planes of the tables from `planes[b]` to `planes[b + 1]`.
    """

    starts: UInt32s
    ends: UInt32s
    opposed: Bits
    bounds: UInt32s
    factors: Floats
    planes: UInt32s


class Machine(NamedTuple):
    """`neurons` has a vector for each neuron, and `tables` has the planes of the counters' starts.

    `high` is room for the planes of one counter beyond the low ones.
    """

    neurons: Bits
    tables: Bits
    high: Bits
    rng: random.RandomState


@inline
def _add_three(a: Any, b: Any, c: Any) -> Any:
    """The sum and the carry."""
    odd = a ^ b
    return odd ^ c, a ^ (odd & (a ^ c))


@inline
def _span(links: Links, i: Any) -> Any:
    return np.int64(links.starts[i]), np.int64(links.starts[i + np.uint64(1)])


@inline
def _holds(links: Links, neurons: Bits, k: int, inverse: Any) -> Any:
    at = np.uint64(k)
    return load(neurons, links.ends[at]) ^ inverse ^ splat(links.opposed[at], inverse)


@inline
def _add_pair(links: Links, neurons: Bits, k: int, inverse: Any, ones: Any) -> Any:
    return _add_three(ones, _holds(links, neurons, k, inverse), _holds(links, neurons, k + 1, inverse))


@inline
def _count(links: Links, neurons: Bits, k: int, end: int, inverse: Any, counter: Any) -> Any:
    """Add a block of links to the low planes, where they hold. Returns those, and where they overflowed.

    `inverse` is the neuron's vector with every bit flipped.
    """
    ones, twos, fours, eights = counter
    overflow = splat(0, ones)
    while k < end:
        if k + 4 <= end:
            ones, first = _add_pair(links, neurons, k, inverse, ones)
            ones, second = _add_pair(links, neurons, k + 2, inverse, ones)
            twos, carry = _add_three(twos, first, second)
            k += 4
        elif k + 2 <= end:
            ones, carry = _add_pair(links, neurons, k, inverse, ones)
            twos, carry = twos ^ carry, twos & carry
            k += 2
        else:
            holds = _holds(links, neurons, k, inverse)
            ones, carry = ones ^ holds, ones & holds
            twos, carry = twos ^ carry, twos & carry
            k += 1
        fours, carry = fours ^ carry, fours & carry
        eights, overflow = eights ^ carry, overflow | (eights & carry)
    return (ones, twos, fours, eights), overflow


@inline
def _count_all(links: Links, machine: Machine, i: Any, inverse: Any, counter: Any, high: Any) -> Any:
    """`_count` for all links of a neuron, with that many `high` planes."""
    overflow, (first, end) = splat(0, inverse), _span(links, i)
    for k in range(first, end, _BLOCK):
        counter, carry = _count(links, machine.neurons, k, min(k + _BLOCK, end), inverse, counter)
        for at in range(0, high * LANES, LANES):
            plane = load(machine.high, at)
            store(machine.high, at, plane ^ carry)
            carry = plane & carry
        overflow = overflow | carry
    return counter, overflow


@inline
def _inverse(machine: Machine, i: Any) -> Any:
    own = load(machine.neurons, i * np.uint64(LANES))
    return own ^ splat(-1, own)


@kernel
def sweep(links: Links, machine: Machine, sweeps: int) -> None:
    """Try every neuron in turn, so many times."""
    tables, word = machine.tables, random.bits(machine.rng)
    for _ in range(sweeps):
        for band in range(len(links.factors)):
            table = np.int64(links.planes[band]) * WIDTH
            high = np.int64(links.planes[band + 1]) - np.int64(links.planes[band]) - LOW_PLANES
            for i in range(np.uint64(links.bounds[band]), np.uint64(links.bounds[band + 1])):
                word = advance(word)
                at, inverse = table + np.int64(word >> np.uint64(64 - _PLACE_BITS)), _inverse(machine, i)
                counter = (
                    load(tables, at),
                    load(tables, at + WIDTH),
                    load(tables, at + 2 * WIDTH),
                    load(tables, at + 3 * WIDTH),
                )
                if high:
                    for plane in range(high):
                        store(machine.high, plane * LANES, load(tables, at + (LOW_PLANES + plane) * WIDTH))
                    refused = _count_all(links, machine, i, inverse, counter, high)[1]
                else:
                    first, end = _span(links, i)
                    refused = _count(links, machine.neurons, first, end, inverse, counter)[1]
                store(machine.neurons, i * np.uint64(LANES), inverse ^ refused)


@kernel
def fill_tables(links: Links, tables: Bits, rarest: Bits, temperature: float, steepness: float) -> None:
    """At its band's temperature t, a flip that loses L links gets the probability exp(−(L / t) ** steepness).

    In each bit, row c of `rarest` marks c places, among them those of the rows before it. A counter that
    starts lower by one lets one more link hold, which is a loss of two more.
    """
    for band in range(len(links.factors)):
        i, first, end = links.bounds[band], np.int64(links.planes[band]), np.int64(links.planes[band + 1])
        degree = np.int64(links.starts[i + 1] - links.starts[i])
        # Every place begins with the start that refuses all losses. Ever fewer go on to lower ones.
        start, places = (1 << (end - first)) - 1 - degree // 2, PLACES
        changed = start
        for at in range(first * WIDTH, end * WIDTH, LANES):
            store(tables, at, splat(0, load(tables, at)))
        loss = -(degree % 2)
        while places and loss <= degree:
            for plane in range(end - first):
                if changed >> plane & 1:
                    for at in range(0, WIDTH, LANES):
                        cell = (first + plane) * WIDTH + at
                        store(tables, cell, load(tables, cell) ^ load(rarest, places * WIDTH + at))
            changed, start, loss = start ^ (start - 1), start - 1, loss + 2
            chance = math.exp(-((loss / (temperature * links.factors[band])) ** steepness))
            places = int(PLACES * chance + 0.5)


@kernel
def count_holding(links: Links, machine: Machine, out: NDArray[np.int64]) -> None:
    """The links that hold in each replica, counted from both of their ends."""
    zero, high = splat(0, load(machine.high, 0)), len(machine.high) - LOW_PLANES
    for plane in range(high):
        store(machine.high, plane * LANES, zero)
    counter = (zero, zero, zero, zero)
    for i in range(np.uint64(len(links.starts) - 1)):
        counter = _count_all(links, machine, i, _inverse(machine, i), counter, high)[0]
    for plane in range(LOW_PLANES):
        store(machine.high, (high + plane) * LANES, counter[plane])
    for replica in range(REPLICAS):
        out[replica] = 0
        for plane in range(len(machine.high)):
            bit = machine.high[plane, replica >> 3] >> (replica & 7) & 1
            out[replica] += bit << (plane + LOW_PLANES if plane < high else plane - high)


@kernel
def copy_rivals(
    words: NDArray[np.uint64], losers: NDArray[np.uint64], across: int, along: int, old: NDArray[np.uint64]
) -> None:
    """Each replica that `losers` marks becomes its rival, `across` words and `along` bits further on."""
    count = LANES // 8
    down, up = np.uint64(along), np.uint64(-along % 64)
    for i in range(len(words)):
        for k in range(count):
            old[k] = words[i, (k + across) & (count - 1)]
        for k in range(count):
            words[i, k] ^= losers[k] & (words[i, k] ^ (old[k] >> down | old[k] << up))
