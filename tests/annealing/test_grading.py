"""Temperatures that follow the strength of each neuron's couplings."""

import networkx as nx
import numpy as np
import pytest

import neurotour as nt
from neurotour.annealing.flips.grading import grade
from neurotour.annealing.flips.tuning import GradeTuning
from neurotour.annealing.kernels.bands import Grading
from neurotour.annealing.kernels.replicas import ChainReplica, Engine, LaneReplicas
from neurotour.core.random import stream

HUBS = nx.barabasi_albert_graph(1500, 4, 0)
CUT, TUNING = nt.MaxCut(HUBS).model, GradeTuning()


@pytest.mark.parametrize("kind", [LaneReplicas, ChainReplica])
def test_each_grade_takes_a_loss_with_its_own_probability(kind):
    n, factors = 3 * 6400, np.array([0.7, 1.0, 2.0])
    grades = (np.arange(n) % 3).astype(np.uint8)
    model = nt.QUBO({(i, i): 1.0 for i in range(n)})
    replicas = kind(Engine(model, 0.01, "sequential", "metropolis", Grading(grades, factors, 2.0)), stream(0))
    replicas.sweep(np.array([0.0, 1.0]))
    shares = [replicas.states()[:, grades == one].mean() for one in range(3)]
    assert shares == pytest.approx(np.exp(-(factors**-2)), abs=0.02)


def test_temperatures_follow_a_power_of_the_strength():
    grading, slope = grade(CUT, TUNING)
    degrees = np.diff(CUT.couplings.starts)
    assert slope == TUNING.for_cuts
    assert grading.factors[grading.grades] == pytest.approx((degrees / np.median(degrees)) ** 0.6, rel=0.1)
    assert grade(nt.QUBO.from_ising(np.ones(1500), dict.fromkeys(HUBS.edges, 1)), TUNING)[1] == TUNING.gentle
    assert grade(nt.MaxCut(nx.random_regular_graph(3, 1000, 0)).model, TUNING) is None


def test_extreme_weights_and_lone_variables_get_bounded_temperatures():
    weights = 10.0 ** np.random.default_rng(0).uniform(-140, 140, len(HUBS.edges))
    grading, _ = grade(nt.QUBO(dict(zip(HUBS.edges, weights, strict=True)), labels=range(1510)), TUNING)
    assert 0.25 < grading.factors.min() < grading.factors.max() < 4


def test_a_short_run_on_a_graph_with_hubs_gains_unless_the_temperatures_are_given():
    def cut(**options):
        schedule = nt.Schedule(sweeps=200, **options)
        return np.mean([nt.anneal(CUT, seed=seed, schedule=schedule).objective for seed in range(8)])

    assert cut() > cut(graded=False)
    assert cut(hot=1.5) == cut(hot=1.5, graded=False)
