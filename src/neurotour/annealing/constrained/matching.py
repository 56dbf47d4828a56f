"""Equalities with large coefficients, met by matching two halves (Horowitz and Sahni, 1974).

Moves seldom land exactly on such a row. Here a few dozen variables may each take one step from a state. All
sums of the first half of those steps are matched with all sums of the second, which tries 2^2h states for the
work of 2^h.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurotour.annealing.constrained.presolve import exact_rows
from neurotour.annealing.constrained.program import Program
from neurotour.core.types import Floats, Int64s

SUM_COST = 1.5e-7  # estimated seconds for each sum of one half

_FEWEST_BITS = 12  # in the coefficients of all equalities: with fewer, moves meet them often enough
_MOST_ROWS = 16  # more equalities would leave a few dozen variables no freedom
_MOST_OTHER_ROWS = 2000  # against all of which every candidate is checked
_SHORTEST_HALF = 8  # variables: a smaller match is all overhead
_LONGEST_HALF = 17  # a match cannot be interrupted, and this one takes some 20 ms
_CANDIDATES = 256  # the cheapest matches, which are checked against the other rows


class Equalities(NamedTuple):
    """All equalities as one, with arithmetic modulo 2⁶⁴: a state that meets them has keys · x = goal."""

    keys: Int64s
    goal: int


def narrow_equalities(program: Program) -> Equalities | None:
    """None unless the program's equalities are few, and hard to meet by chance."""
    if not program.hard.all():  # matches are ranked by the linear costs alone
        return None
    rows = np.flatnonzero((program.floor == program.ceiling) & (program.lengths > 0))
    if not 0 < len(rows) <= _MOST_ROWS or len(program.floor) > _MOST_OTHER_ROWS:
        return None
    rows = rows[exact_rows(program)[rows]]
    matrix = program.matrix[rows].toarray().astype(np.int64)
    typical = np.abs(matrix).sum(axis=1) / program.lengths[rows] / np.gcd.reduce(matrix, axis=1).clip(1)
    if np.log2(typical.clip(1)).sum() < _FEWEST_BITS:
        return None
    factors = np.random.PCG64(0).random_raw(len(rows)).view(np.int64) | 1
    return Equalities(factors @ matrix, int(factors @ program.floor[rows].astype(np.int64)))


def half_size(program: Program, work: float) -> int:
    """The variables in each half that this work allows, or 0 if it is too little."""
    half = int(work / SUM_COST).bit_length() - 1
    return min(half, _LONGEST_HALF, (program.n + 1) // 2) if half >= _SHORTEST_HALF else 0


def cheapest_steps(program: Program, values: Floats, costs: Floats, count: int) -> tuple[Int64s, Floats]:
    """That many variables, and for each the step of ±1 within its bounds that costs less.

    Steps that gain come first, and then those that lose least.
    """
    up = (values < program.upper) & ((costs < 0) | (values == program.lower))
    steps = np.where(up, 1.0, -1.0)
    free = (costs * steps).argsort(kind="stable")[:count]
    return free, steps[free]


def best_match(
    program: Program, equalities: Equalities, values: Floats, free: Int64s, steps: Floats
) -> Floats | None:
    """The cheapest values, by the linear costs, in which each of the `free` variables takes its step or not.

    None says that no match was found that meets the other rows too.
    """
    keys, costs = equalities.keys[free] * steps.astype(np.int64), program.costs[free] * steps
    half = len(free) // 2
    first_keys, first_costs = _sums(keys[:half]), _sums(costs[:half])
    second_costs = _sums(costs[half:])
    wanted = equalities.goal - (_sums(keys[half:]) + equalities.keys @ values.astype(np.int64))

    # Each sum of the second half meets the cheapest of the first half that has the key it wants.
    order = first_keys.argsort()
    sorted_keys, sorted_costs = first_keys[order], first_costs[order]
    begins = np.append(True, sorted_keys[1:] != sorted_keys[:-1])
    starts, runs = np.flatnonzero(begins), begins.cumsum() - 1
    is_cheapest = sorted_costs == np.minimum.reduceat(sorted_costs, starts)[runs]
    cheapest = np.minimum.reduceat(np.where(is_cheapest, order, len(order)), starts)
    distinct, asking = sorted_keys[starts], wanted.argsort()  # searches in order stay in the cache
    places = distinct.searchsorted(wanted[asking]).clip(max=len(distinct) - 1)
    matched = distinct[places] == wanted[asking]
    firsts, seconds = cheapest[places[matched]], asking[matched]

    totals, choices = first_costs[firsts] + second_costs[seconds], firsts | seconds << half
    if len(totals) > _CANDIDATES:
        near = totals <= np.partition(totals, _CANDIDATES)[_CANDIDATES]
        totals, choices = totals[near], choices[near]
    choices = choices[np.lexsort((choices, totals))[:_CANDIDATES]]
    changes = (choices[:, None] >> np.arange(len(free)) & 1) * steps
    activity = program.matrix @ values + changes @ program.matrix[:, free].T
    holds = (activity >= program.floor) & (activity <= program.ceiling)
    if not len(feasible := np.flatnonzero(holds.all(axis=1))):
        return None
    values = values.copy()
    values[free] += changes[feasible[0]]
    return values


def _sums(terms: NDArray[Any]) -> NDArray[Any]:
    """Item k is the sum of the terms whose bits are set in k."""
    sums = np.zeros(1 << len(terms), terms.dtype)
    for bit, term in enumerate(terms):
        np.add(sums[: 1 << bit], term, out=sums[1 << bit : 2 << bit])
    return sums
