"""Every shape of problem against enumeration, through the exact solver and through the search itself."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import linear_sum_assignment
from shapes import KINDS, assert_sound, make, optimum, problems

import neurotour as nt
from neurotour.tours.parameters import PlanParameters, TourParameters


def solve_or_none(problem, **options):
    try:
        result = nt.solve(problem, **options)
    except nt.NoTourError:
        return None
    assert_sound(result)
    return result


def search(problem, **options):
    never_exact = TourParameters(plan=PlanParameters(most_exact_stops=0, most_exact_segments=0))
    return solve_or_none(problem, parameters=never_exact, **options)


def close(a, b, problem):
    finite = np.abs(problem.distance_matrix())
    return abs(a - b) <= 1e-9 * finite[finite < math.inf].max()


@settings(max_examples=150)
@given(problems(1, 6))
def test_exact_solver_and_search_find_the_optimum(problem):
    best = optimum(problem)
    for result in [solve_or_none(problem), search(problem)]:
        assert best == math.inf if result is None else close(result.length, best, problem)


@settings(max_examples=150)
@given(problems(7, 12))
def test_search_agrees_with_the_exact_solver_and_the_bound_holds(problem):
    proven, found = solve_or_none(problem), search(problem, bound=True)
    assert (proven is None) == (found is None)
    if proven:
        assert proven.stop_reason == "optimal"
        assert close(found.length, proven.length, problem)
        assert found.lower_bound <= proven.length or close(found.lower_bound, proven.length, problem)


@settings(max_examples=60)
@given(problems(16, 250))
def test_larger_problems_give_sound_tours_and_true_progress(problem):
    seen = []
    result = solve_or_none(problem, callback=lambda progress: seen.append(progress.value))
    if result is None:
        assert "forbidden arcs" in problem.shapes
        return
    values = [value for value in seen if value is not None]
    assert values == sorted(values, reverse=True)
    assert not values or close(values[-1], result.length, problem)


@given(problems(16, 80))
def test_no_time_at_all_still_gives_a_valid_tour(problem):
    assert solve_or_none(problem, time_limit=0) or "forbidden arcs" in problem.shapes


@pytest.mark.parametrize("kind", KINDS)
def test_search_ends_near_the_bound(kind):
    result = nt.solve(make(kind, 120, np.random.default_rng(1)).as_path(start=5), bound=True)
    # For these strokes the relaxation itself is weak. Its exact value by linear programming is 4.7879, which
    # the bound all but reaches, and the optimum by integer programming is 4.9752: a gap of 3.8%.
    allowed = 0.04 if kind == "segments" else 0.03
    assert 0 <= result.length - result.lower_bound < allowed * abs(result.length)


@pytest.mark.parametrize("no_road", [1e9, 2.0**63, 1e30, 1e150, np.inf])
@pytest.mark.parametrize("n", [10, 60])
def test_huge_stand_ins_for_no_road_cost_no_precision(no_road, n):
    random = np.random.default_rng(2)
    plain = nt.solve(random.random((n, 2)))
    matrix = plain.problem.distance_matrix()
    matrix[matrix > plain.problem.legs(plain.tour).max()] = no_road
    result = nt.solve(nt.TSP.from_matrix(matrix))
    assert result.length == pytest.approx(plain.length)


@pytest.mark.parametrize("sign", [1, -1])
def test_costs_that_belong_to_stops_do_not_mislead(sign):
    random = np.random.default_rng(3)
    plain, fees = nt.solve(random.random((200, 2))), 10 * random.random(200)
    result = nt.solve(nt.TSP.from_matrix(plain.problem.distance_matrix() + fees + sign * fees[:, None]))
    assert plain.problem.length(result.tour) < 1.003 * plain.length


def test_a_ring_of_allowed_arcs_among_a_few_others_is_found():
    random, n = np.random.default_rng(4), 150
    matrix = np.where(random.random((n, n)) < 3 / n, random.random((n, n)), np.inf)
    ring = random.permutation(n)
    matrix[ring, np.roll(ring, 1)] = 1.0
    assert nt.solve(nt.TSP.from_matrix(matrix)).length <= n


def test_stops_that_are_cut_off_are_named():
    matrix = np.ones((30, 30))
    matrix[:, 7] = np.inf
    names = [f"s{stop}" for stop in range(30)]
    with pytest.raises(nt.NoTourError, match="leads to stop 's7'"):
        nt.solve(nt.TSP.from_matrix(matrix, names))
    assert nt.solve(nt.TSP.from_matrix(matrix, names).as_path()).names[0] == "s7"
    matrix[:] = 1
    matrix[:2, 2:] = matrix[2:, :2] = np.inf
    with pytest.raises(nt.NoTourError, match="joins stop 's0' or stop 's1' to the rest"):
        nt.solve(nt.TSP.from_matrix(matrix, names))


@pytest.mark.parametrize("n", [6, 30])
def test_a_forbidden_arc_that_cannot_be_avoided_is_named(n):
    matrix = np.ones((n, n))
    matrix[:2] = np.inf
    matrix[:2, 2] = 1
    with pytest.raises(nt.NoTourError, match=r"from stop [01] to stop"):
        nt.solve(nt.TSP.from_matrix(matrix))


def test_a_random_one_way_matrix_comes_close_to_its_cheapest_assignment():
    matrix = np.random.default_rng(0).random((800, 800)) + 1e6 * np.eye(800)
    assert nt.solve(nt.TSP.from_matrix(matrix)).length < 1.005 * matrix[linear_sum_assignment(matrix)].sum()


def test_a_random_symmetric_matrix_comes_close_to_its_bound():
    upper = np.triu(np.random.default_rng(0).random((500, 500)), 1)
    result = nt.solve(nt.TSP.from_matrix(upper + upper.T), bound=True)
    assert result.lower_bound <= result.length < 1.001 * result.lower_bound
