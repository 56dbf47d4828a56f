"""Replicas in the bits of a vector, against the formulas that they stand for."""

import networkx as nx
import numpy as np
import pytest

import neurotour as nt
from neurotour.annealing.flips.populations import plan_coolings
from neurotour.annealing.flips.temperatures import TemperatureRange
from neurotour.annealing.flips.tuning import PopulationTuning, Tuning
from neurotour.annealing.kernels.bands import Grading
from neurotour.annealing.kernels.population import Population, link
from neurotour.annealing.kernels.replicas import Engine
from neurotour.core.random import stream


def ising(graph, couplings=(-1, 1), biases=(0,), maximize=False):
    rng = np.random.default_rng(0)
    weights = dict(zip(graph.edges, rng.choice(couplings, len(graph.edges)), strict=True))
    return nt.QUBO.from_ising(rng.choice(biases, len(graph)), weights).with_sense(maximize=maximize)


def linked(model, grading=None, most=10):
    return link(Engine(model, 1e-9, "sequential", "metropolis", grading), most)


def states(population):
    return np.array([population.state(replica) for replica in range(population.size)])


CASES = {
    "every degree from 0 to 70": ising(nx.havel_hakimi_graph([*range(71), *[35] * 41])),
    "a hub of 300": nt.MaxCut(nx.wheel_graph(301)).model,
    "biases and heavier couplings": ising(
        nx.gnm_random_graph(60, 200, 0), (-1.5, -0.5, 0.5, 1), (-1, 0, 0.5), True
    ),
}


@pytest.mark.parametrize("model", CASES.values(), ids=CASES)
def test_a_cold_sweep_takes_just_the_flips_that_lose_nothing(model):
    links = linked(model)
    population = Population(links, stream(0))
    expected = states(population)[::9].copy()
    for i in links.rank.argsort():
        before = model.objectives(expected)
        expected[:, i] ^= 1
        expected[:, i] ^= model.sign * (model.objectives(expected) - before) < 0
    population.sweep(1e-9, 1)
    assert (states(population)[::9] == expected).all()
    consensus = population.consensus() * links.strength / 2
    assert np.ptp(consensus - model.sign * model.objectives(states(population))) == 0


@pytest.mark.parametrize(("bias", "factor", "steepness"), [(1, 1, 1), (4, 3, 2), (19, 30, 1.5)])
def test_a_loss_is_taken_with_its_probability(bias, factor, steepness):
    # One coupling sets the links' strength. The other neurons stand alone, and lose 2 × bias when turned on.
    model = nt.QUBO.from_ising([0, 0, *[bias] * 200], {(0, 1): 1})
    grading = Grading(np.zeros(model.n, np.uint8), np.array([float(factor)]), steepness)
    population = Population(linked(model, grading, most=1e4), stream(1))
    population.sweep(1e-9, 1)
    population.sweep(2.0, 1)
    assert states(population)[:, 2:].mean() == pytest.approx(
        np.exp(-((bias / factor) ** steepness)), abs=0.01
    )


def test_selection_replaces_about_half_by_copies_of_better_replicas():
    population = Population(linked(CASES["every degree from 0 to 70"]), stream(2))
    for _ in range(3):
        population.sweep(50.0, 9)
        before, scores = states(population), population.consensus()
        population.select()
        after = states(population)
        changed = (after != before).any(axis=1)
        assert 200 < changed.sum() < 300 and (population.consensus()[changed] > scores[changed]).all()
        assert {row.tobytes() for row in after} < {row.tobytes() for row in before}


@pytest.mark.parametrize("options", [{"couplings": (1, 2**0.5)}, {"couplings": (1, 9)}, {"biases": (0.1, 1)}])
def test_a_model_that_takes_too_many_links_gets_none(options):
    assert linked(ising(nx.gnm_random_graph(60, 200, 0), **options), most=1.5) is None


def test_coolings_fit_their_work():
    engine = Engine(ising(nx.gnm_random_graph(1000, 3000, 0)), 0.1, "sequential", "metropolis")
    temperatures = TemperatureRange(3.0, 0.5, 0.2, 0.1, 0.5, stiff=False)
    plans = {
        work: plan_coolings(engine, temperatures, work, PopulationTuning()) for work in (1e-3, 0.02, 3.0)
    }
    assert (len(plans[1e-3]), len(plans[0.02])) == (0, 1) and len(plans[3.0]) > 10
    for work in (0.02, 3.0):
        assert 0.7 * work < sum(cooling.sweeps for cooling in plans[work]) * engine.population_cost < work


def test_defaults_use_populations_on_a_sparse_cut_and_on_any_number_of_threads():
    model = nt.MaxCut(nx.gnm_random_graph(400, 1200, 0)).model
    one, two = (nt.anneal(model, threads=threads) for threads in (1, 2))
    without = nt.anneal(
        model, schedule=nt.Schedule(tuning=Tuning(populations=PopulationTuning(most_links=0)))
    )
    assert (one.state == two.state).all() and one.objective >= without.objective
    assert one.updates > 3 * without.updates
