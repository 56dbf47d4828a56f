"""Branching on the subtours of an assignment."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from shapes import assert_sound

import neurotour as nt
from neurotour.tours.search.subtours import Arcs, Assignment


@given(st.sampled_from([3, 1000]), st.integers(0, 2**32))
def test_forbidding_arcs_in_turn_gives_the_cheapest_assignment_that_is_left(levels, seed):
    random, n = np.random.default_rng(seed), 12
    costs, predecessor = random.integers(levels, size=(n, n)).astype(float), random.permutation(n)
    costs[predecessor, np.arange(n)] = 0
    arcs = Arcs(*np.indices((n, n), np.int32).reshape(2, -1), n)
    assignment = Assignment(0.0, predecessor.astype(np.int32), costs.flatten())
    for stop in random.integers(n, size=8):
        price = arcs.prices(assignment, np.arange(n), np.inf)[stop]
        costs[stop, assignment.predecessor == stop] = np.inf
        before, assignment = assignment, arcs.without(assignment, stop)
        assert sorted(assignment.predecessor) == list(range(n))
        assert assignment.excess == before.excess + price == costs[linear_sum_assignment(costs)].sum()
        assert assignment.excess == costs[assignment.predecessor, np.arange(n)].sum()


@pytest.mark.parametrize("kind", ["random", "ties", "sparse", "repeats"])
def test_a_one_way_matrix_without_geometry_comes_close_to_the_optimum(kind):
    random, n = np.random.default_rng(1), 200
    matrix = random.integers(1, 60 if kind == "ties" else 10**6, (n, n)).astype(float)
    if kind == "sparse":
        matrix[random.random((n, n)) > 0.06] = np.inf
    if kind == "repeats":
        np.fill_diagonal(matrix, 0)
        matrix = matrix[np.ix_(*[np.arange(n + 5) % n] * 2)]
    problem = nt.TSP.from_matrix(matrix)
    result = nt.solve(problem)
    assert_sound(result)
    assert "subtour branching" in [stage.name for stage in result.stages]
    assert result.length <= 1.002 * nt.solve(problem, exact=True, initial=result).length
