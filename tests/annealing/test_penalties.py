"""Small weights beside huge penalties, against enumeration in exact arithmetic."""

import numpy as np
import pytest
from qubo_cases import all_states
from scipy.linalg import block_diag

import neurotour as nt
from neurotour.annealing.flips.penalties import soften

SIZE = 9
STATES = all_states(SIZE)
PENALTIES = [1e6, 1e12, 1e18, 1e30]


def forbidden_pairs(rng):
    return np.triu(rng.random((SIZE, SIZE)) < 0.2, 1) * rng.uniform(1, 3, (SIZE, SIZE))


def fixed_variables(rng):
    return np.diag(rng.uniform(1, 3, SIZE) * rng.choice([-1, 0, 0, 1], SIZE))


def one_hot_groups(_):
    return np.kron(np.eye(3), 2 * np.triu(np.ones((3, 3)), 1) - np.eye(3))


def equal_pair(rng):
    return rng.uniform(1, 3) * np.pad([[1, -2], [0, 1]], (0, SIZE - 2))


def two_tiers(rng):
    return equal_pair(rng) + 2.0**40 * np.pad([[0, 1], [0, 0]], (SIZE - 2, 0))


def exact_values(matrix, states):
    """In units of 2⁻⁴⁰, in which every weight here is a whole number."""
    whole, states = np.vectorize(int, otypes=[object])(matrix * 2.0**40), states.astype(object)
    return (states.dot(whole) * states).sum(axis=1)


def costs(rng):
    return np.triu(rng.integers(-9, 10, (SIZE, SIZE)))


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("pattern", [forbidden_pairs, fixed_variables, one_hot_groups, equal_pair, two_tiers])
@pytest.mark.parametrize(("count", "sign"), [(2, -1), (4, 1)])
def test_each_block_reaches_its_optimum(penalty, pattern, count, sign):
    rng = np.random.default_rng(count)
    patterns = [pattern(rng) for _ in range(count)]
    blocks = [np.where(one != 0, penalty * one, costs(rng)) for one in patterns]
    result = nt.anneal(nt.QUBO(sign * block_diag(*blocks), maximize=sign < 0))
    best = [exact_values(block, STATES).min() for block in blocks]
    states = result.state.reshape(count, 1, SIZE)
    assert [exact_values(*pair)[0] for pair in zip(blocks, states, strict=True)] == best
    assert result.objective == pytest.approx(sign * sum(best) / 2**40, rel=1e-15)


@pytest.mark.parametrize("penalty", PENALTIES)
def test_fields_survive_huge_couplings_between_spins(penalty):
    rng = np.random.default_rng(0)
    couplings, fields = np.triu(costs(rng), 1).astype(float), rng.integers(-9, 10, SIZE)
    couplings[0, 1], couplings[2, 3] = -penalty, np.pi * penalty
    values = exact_values(couplings, 2 * STATES - 1) + ((2 * STATES - 1) @ fields).astype(object) * 2**40
    result = nt.anneal(nt.QUBO.from_ising(fields, couplings))
    assert values[result.state @ (1 << np.arange(SIZE))] == values.min()


def test_an_offset_that_cancels_a_penalty_leaves_the_small_terms():
    assert nt.anneal(nt.QUBO.from_ising([1, 2, -4], {(0, 1): -1e18, (1, 2): 1}, 1e18)).objective == -8


@pytest.mark.parametrize("penalty", [1e15, 1e30, 1e100])
@pytest.mark.parametrize("spins", [False, True])
def test_what_is_called_optimal_is_optimal(penalty, spins):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        multiples = np.triu(rng.random((SIZE, SIZE)) < 0.15) * rng.choice([-3, -1, 1, 2, 1e6], (SIZE, SIZE))
        matrix = np.where(multiples != 0, penalty * multiples, costs(rng))
        result = nt.anneal(nt.QUBO.from_ising(None, matrix) if spins else matrix)
        values = exact_values(matrix, 2 * STATES - 1 if spins else STATES)
        assert (
            result.stop_reason == "finished" or values[result.state @ (1 << np.arange(SIZE))] == values.min()
        )


def test_nothing_is_proven_while_small_weights_are_lost():
    rng = np.random.default_rng(1)
    couplings = block_diag(1e18 * rng.normal(size=(6, 6)), costs(rng))
    assert nt.anneal(nt.QUBO.from_ising(None, couplings)).stop_reason == "finished"


def test_a_cut_sees_light_edges_beside_a_huge_one():
    result = nt.anneal(nt.MaxCut([(0, 1, 1e18), (0, 2, 3), (1, 2, 2), (0, 3, 1), (1, 3, 5)]).model)
    assert (result.state ^ result.state[0]).tolist() == [0, 1, 1, 0]


def test_a_target_and_a_callback_are_in_the_original_terms():
    model, seen = nt.QUBO(np.diag([-1e18, *[-1] * 30])), []
    result = nt.anneal(model, target=-1e18, callback=lambda progress: seen.append(progress.value))
    assert (result.stop_reason, seen[-1]) == ("target", result.objective)


def test_samples_keep_their_distribution():
    states = nt.sample({(0, 0): 1, (1, 1): 1, (0, 1): 1e30}, 1.0, count=20_000, sweeps=20)
    assert not states.all(axis=1).any()
    assert states.mean() == pytest.approx(1 / (np.e + 2), abs=0.01)


def test_weights_that_are_tiny_by_chance_leave_the_model_as_it_is():
    matrix = np.triu(np.random.default_rng(0).normal(size=(30, 30)))
    matrix[0, 1:4] = 1e-5
    model = nt.QUBO(matrix)
    assert model.has_huge_weights(2.0**16) and soften(model).model is model
