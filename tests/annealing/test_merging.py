"""Merging states by way of their clusters."""

import networkx as nx
import numpy as np
import pytest
from qubo_cases import all_states

import neurotour as nt
from neurotour.annealing.flips.attempts import Attempts, Task
from neurotour.annealing.flips.merging import Merger, plan_merging
from neurotour.annealing.flips.temperatures import TemperatureRange
from neurotour.annealing.flips.tuning import MergeTuning, Tuning
from neurotour.annealing.kernels import clusters, polish
from neurotour.annealing.kernels.replicas import Engine
from neurotour.annealing.solver import Solution
from neurotour.core import random


def weighted(graph, maximize=False):
    graph, rng = nx.convert_node_labels_to_integers(graph), np.random.default_rng(0)
    couplings = {edge: rng.normal() for edge in graph.edges}
    model = nt.QUBO.from_ising(0.2 * rng.normal(size=len(graph)), couplings).with_sense(maximize=maximize)
    return graph, model


def quenched(model, seeds):
    states = np.array([polish.random_state(model.n, seed) for seed in seeds])
    polish.quench_all(model, states)
    return states


def test_clusters_are_the_connected_parts_that_all_states_treat_alike():
    graph, model = weighted(nx.grid_2d_graph(3, 5))
    states = np.random.default_rng(1).integers(2, size=(3, 15), dtype=np.int8)
    clustered = clusters.contract(model, states[0], states[1:])
    graph.remove_edges_from([(i, j) for i, j in graph.edges if np.ptp(states[:, i] ^ states[:, j])])
    found = {frozenset(np.flatnonzero(clustered.cluster == c)) for c in range(clustered.model.n)}
    assert found == set(map(frozenset, nx.connected_components(graph)))
    flips = all_states(clustered.model.n)
    restored = np.array([clustered.restore(row) for row in flips])
    changes = model.objectives(restored) - model.objective(states[0])
    assert clustered.model.objectives(flips) == pytest.approx(changes)
    assert all((restored == state).all(axis=1).any() for state in states)


@pytest.mark.parametrize("maximize", [False, True])
def test_poor_states_of_a_lattice_merge_into_the_optimum(maximize):
    _, model = weighted(nx.grid_2d_graph(4, 5), maximize)
    merger = Merger(model, nt.Schedule(), random.stream(0), lambda _: False)
    best = merger.champion(quenched(model, range(32)), 0.6)
    assert model.objective(best) == pytest.approx(nt.anneal(model).objective)  # which is enumerated


def test_adding_states_never_loses_and_a_merger_that_is_done_gives_the_best_it_has():
    _, model = weighted(nx.random_regular_graph(3, 200, 0))
    states, merger = (
        quenched(model, range(6)),
        Merger(model, nt.Schedule(), random.stream(0), lambda _: False),
    )
    given = model.objectives(states)
    bests = [merger.add(Solution.of(model, state, "quench")).objective for state in states]
    assert (bests <= np.minimum.accumulate(given)).all() and bests[-1] < given.min()
    hurried = Merger(model, nt.Schedule(), random.stream(0), lambda _: True)
    assert model.objective(hurried.champion(states, 0.6)) == given.min()


def test_a_plan_fits_its_work():
    engine = Engine(weighted(nx.grid_2d_graph(30, 30))[1], 0.01, "sequential", "metropolis")
    for separable in (False, True):
        assert plan_merging(engine, separable, 0.005, MergeTuning()) is None
        plan = plan_merging(engine, separable, 3.0, MergeTuning())
        assert plan.passes > 1 and plan.passes * plan.sweeps * engine.lanes_cost < 3.0


def test_defaults_merge_on_a_lattice_and_gain_by_it_on_any_number_of_threads():
    edges = nx.convert_node_labels_to_integers(nx.grid_2d_graph(100, 100, periodic=True)).edges
    signs = np.random.default_rng(0).choice([-1, 1], len(edges))
    model = nt.QUBO.from_ising(None, dict(zip(edges, signs, strict=True)))
    one, two = (nt.anneal(model, threads=threads) for threads in (1, 2))
    without = nt.anneal(model, schedule=nt.Schedule(tuning=Tuning(merging=MergeTuning(survivors=()))))
    assert (one.state == two.state).all() and one.objective < without.objective


def test_a_long_attempt_on_a_random_graph_searches_valleys_and_finds_the_planted_optimum():
    edges = np.array(nx.random_regular_graph(4, 300, 0).edges)
    spins = np.random.default_rng(0).choice([-1, 1], 300)
    sizes = {(i, j): 1 + (i + j) % 3 for i, j in edges.tolist()}  # too unlike for a population
    model = nt.QUBO.from_ising(None, {(i, j): -size * spins[i] * spins[j] for (i, j), size in sizes.items()})
    temperatures = TemperatureRange(3.0, 0.5, 0.2, 0.1, 0.5, stiff=False)
    engine = Engine(model, temperatures.detail, "sequential", "metropolis")
    plan = plan_merging(engine, False, 0.25, MergeTuning())
    with nt.Run(threads=1) as run:
        found, updates = Attempts(engine, temperatures, nt.Schedule(), run, np.inf, False)(
            Task(0, 0.25, False)
        )
    assert plan.passes > 1 and found.objective == model.objective(found.state) == -sum(sizes.values())
    assert updates == pytest.approx(plan.passes * plan.sweeps * 300 * 32, rel=0.01)
