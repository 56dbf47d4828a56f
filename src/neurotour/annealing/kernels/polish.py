"""What the machine does on the model's own weights, in full precision: quenching and recombining."""

import math

import numpy as np

from neurotour.core import random
from neurotour.core.jit import helper, inline, kernel
from neurotour.core.types import Floats, UInt32s
from neurotour.problems.models.qubo import QUBO, State
from neurotour.problems.models.qubo_terms import Couplings

_ROUNDING = 2.0**-48  # of the terms in a sum: a smaller gain may be rounding error


def random_state(n: int, seed: int, share: float = 0.5) -> State:
    state = np.empty(n, np.int8)
    _randomise(state, share, random.stream(seed))
    return state


def quench_all(model: QUBO, states: State) -> None:
    _quench_all(model.linear, model.couplings, model.sign, states, np.empty(model.n), np.empty(model.n))


def quench(model: QUBO, state: State) -> Floats:
    """Flip neurons in place until none gains.

    Returns what each flip would then lose, up to the most that the neuron's neighbours could make good.
    """
    losses = np.empty(model.n)
    _quench(model.linear, model.couplings, model.sign, state, losses, np.empty(model.n))
    return losses


def recombine(model: QUBO, state: State, other: State) -> bool:
    """Improve `state` in place with the parts in which `other` is better. Returns whether any was."""
    group, seen = np.empty(model.n + 1, np.uint32), np.zeros(model.n, np.int8)
    return _recombine(model.linear, model.couplings, model.sign, state, state ^ other, group, seen)


def is_separable(model: QUBO, penalised: bool = False) -> bool:
    """Whether two states differ in many small parts, as on a plane lattice or in a model made of blocks.

    This is a test of percolation. With 53% of the neurons picked, a square lattice still falls apart, while a
    random graph with three couplings for each neuron hangs together. A small model does as well without
    recombining, unless it is `penalised`: then replicas freeze early, each with other parts right.
    """
    if (model.n < 256 and not penalised) or len(model.couplings.weights) > model.n * max(16, model.n // 100):
        return False
    picked = random_state(model.n, 0, 0.53)
    most = math.ceil((0.4 if penalised else 0.1) * model.n)
    return not _has_group(model.couplings, picked, most, np.empty(model.n, np.uint32), np.zeros_like(picked))


@inline
def _field(linear: Floats, couplings: Couplings, state: State, i: int) -> tuple[float, float]:
    """Σ_j w_ij x_j + w_ii, and Σ_j |w_ij|."""
    field, size = linear[i], 0.0
    for k in range(couplings.starts[i], couplings.starts[i + 1]):
        field += couplings.weights[k] * state[couplings.neighbours[k]]
        size += abs(couplings.weights[k])
    return field, size


@kernel
def _quench(
    linear: Floats, couplings: Couplings, sign: float, state: State, fields: Floats, sizes: Floats
) -> None:
    n = len(linear)
    for i in range(n):
        fields[i], sizes[i] = _field(linear, couplings, state, i)
    moved = True
    while moved:
        moved = False
        for i in range(n):
            step = 1 - 2 * state[i]
            if sign * step * fields[i] > _ROUNDING * sizes[i]:
                state[i] += step
                moved = True
                for k in range(couplings.starts[i], couplings.starts[i + 1]):
                    fields[couplings.neighbours[k]] += step * couplings.weights[k]
    for i in range(n):
        loss = sign * (2 * state[i] - 1) * fields[i]
        fields[i] = min(loss, sizes[i]) if loss > _ROUNDING * sizes[i] else 0.0


@kernel
def _quench_all(
    linear: Floats, couplings: Couplings, sign: float, states: State, fields: Floats, sizes: Floats
) -> None:
    for row in range(len(states)):
        _quench(linear, couplings, sign, states[row], fields, sizes)


@kernel
def _randomise(state: State, share: float, rng: random.RandomState) -> None:
    for i in range(len(state)):
        state[i] = random.uniform(rng) < share


@kernel
def _has_group(couplings: Couplings, picked: State, size: int, group: UInt32s, seen: State) -> bool:
    """Whether that many connected neurons are all picked, or all not picked."""
    for first in range(len(picked)):
        if seen[first]:
            continue
        group[0], seen[first], done, count = first, 1, 0, 1
        while done < count < size:
            i = group[done]
            done += 1
            for k in range(couplings.starts[i], couplings.starts[i + 1]):
                j = couplings.neighbours[k]
                if not seen[j] and picked[j] == picked[i]:
                    group[count], seen[j] = j, 1
                    count += 1
        if count >= size:
            return True
    return False


@helper
def _grow_group(
    linear: Floats, couplings: Couplings, state: State, differs: State, group: UInt32s, seen: State
) -> tuple[int, float]:
    """Extend `group[0]` over connected neurons that differ alike. Returns their count and the change in
    the objective from flipping them all, which is 0 if it may be rounding error.
    """
    done, count, change, size = 0, 1, 0.0, 0.0
    while done < count:
        i = group[done]
        done += 1
        field, step = linear[i], 1 - 2 * state[i]
        size += abs(field)
        for k in range(couplings.starts[i], couplings.starts[i + 1]):
            j = couplings.neighbours[k]
            inside = differs[j] == differs[i]
            # A neighbour that flips along counts as half on, from each of the two ends.
            field += couplings.weights[k] * (0.5 * (2 * state[j] + inside * (1 - 2 * state[j])))
            size += abs(couplings.weights[k])
            group[count] = j  # kept only if the count moves on, which spares a branch
            fresh = inside & (seen[j] == 0)
            seen[j] |= fresh
            count += fresh
        change += step * field
    return count, change if abs(change) > _ROUNDING * size else 0.0


@kernel
def _recombine(
    linear: Floats,
    couplings: Couplings,
    sign: float,
    state: State,
    differs: State,
    group: UInt32s,
    seen: State,
) -> bool:
    """Flip each connected group of differing neurons that gains by it.

    Groups of agreeing neurons are tried as well: a cut and its mirror image are the same answer.
    """
    improved = False
    for first in range(len(linear)):
        if not seen[first]:
            group[0], seen[first] = first, 1
            count, change = _grow_group(linear, couplings, state, differs, group, seen)
            if sign * change > 0:
                improved = True
                for k in range(count):
                    state[group[k]] ^= 1
    return improved
