"""Equalities with large coefficients, against enumeration and dynamic programming."""

import itertools

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint

import neurotour as nt
from neurotour.annealing.constrained.matching import best_match, cheapest_steps, narrow_equalities
from neurotour.annealing.constrained.program import Program


@pytest.mark.parametrize("seed", range(6))
def test_a_match_is_the_cheapest_of_all_combinations_of_steps(seed):
    rng, n = np.random.default_rng(seed), 11
    matrix = rng.choice([-7001, 5003, 9001], (1 + seed % 2, n))  # repeats, so that many states match
    costs, start = rng.normal(size=n), rng.integers(-2, 3, n).astype(float)
    bounds = Bounds(-2, 2)
    unconstrained = Program.of(nt.Model(costs, None, LinearConstraint(matrix), bounds=bounds))
    free, steps = cheapest_steps(unconstrained, start, costs, 9)
    states = np.tile(start, (512, 1))
    states[:, free] += np.array(list(itertools.product((0, 1), repeat=9))) * steps
    assert np.abs(states).max() <= 2
    goal = matrix @ states[rng.integers(512)]
    program = Program.of(nt.Model(costs, None, LinearConstraint(matrix, goal, goal), bounds=bounds))
    found = best_match(program, narrow_equalities(program), start, free, steps)
    assert costs @ found == pytest.approx((states @ costs)[(states @ matrix.T == goal).all(axis=1)].min())


def test_equalities_that_moves_meet_by_themselves_are_left_to_them():
    for row in (np.ones(40), np.arange(1, 41), 1e6 * np.arange(1, 41)):
        model = nt.Model(np.arange(40), None, LinearConstraint(row, row[:9].sum(), row[:9].sum()))
        assert narrow_equalities(Program.of(model)) is None


@pytest.mark.parametrize("seed", range(2))
def test_defaults_come_near_the_optimum_of_a_subset_sum(seed):
    rng = np.random.default_rng(seed)
    weights, profits = rng.integers(1, 300_000, 70), rng.integers(1, 1000, 70)
    goal = weights[:20].sum()
    best = np.append(0, np.full(goal, -(10**9))).astype(np.int32)
    for weight, profit in zip(weights.tolist(), profits.tolist(), strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + profit)
    result = nt.anneal(nt.Model(profits, None, LinearConstraint(weights, goal, goal), maximize=True))
    assert weights @ result.state == goal and 0.995 * best[goal] <= result.objective <= best[goal]


def test_a_match_keeps_the_other_rows():
    rng = np.random.default_rng(2)
    weights = rng.integers(1, 10**7, 50)
    rows = [
        LinearConstraint(weights, weights[:15].sum(), weights[:15].sum()),
        LinearConstraint(np.ones(50), ub=19),
    ]
    model = nt.Model(rng.integers(1, 1000, 50), None, rows, maximize=True)
    assert model.is_feasible(nt.anneal(model).state)
