"""Compiling the annealer ahead of its first use."""

import numpy as np

from neurotour.annealing.kernels.population import Population, link
from neurotour.annealing.kernels.replicas import ChainReplica, Engine, LaneReplicas
from neurotour.annealing.pipeline import anneal
from neurotour.core import random
from neurotour.core.simd import HALF, LANES
from neurotour.networks.boltzmann.update_order import Mode
from neurotour.problems.models.model import Model
from neurotour.problems.models.qubo import QUBO


def compile_widths(every: bool = False) -> None:
    """The vector kernels for each width of weights and fields. `every` adds the modes and dimod's batches."""
    modes: list[Mode] = ["sequential", "synchronous"] if every else ["sequential"]
    rng, cold = random.stream(0), np.zeros(1)
    for heaviest in (2, 100, 1000, 30_000, 10**6, 10**9, 10**12):
        model = QUBO({(0, 1): heaviest, (0, 2): heaviest - 1})
        for mode in modes:
            engine = Engine(model, 1e-3, mode, "metropolis")
            for size in (HALF, LANES) if every and mode == "sequential" else (HALF,):
                replicas = LaneReplicas(engine, rng, size)
                replicas.sweep(cold)
                replicas.select()
        chain = ChainReplica(engine, rng)
        chain.sweep(cold)
        chain.tabu_search(1, 1)
        if every:
            ChainReplica(engine, rng, random_order=True).sweep(cold)


def compile_population() -> None:
    """The kernels for replicas in the bits of a vector."""
    engine = Engine(QUBO.from_ising(None, {(0, 1): 1}), 1e-3, "sequential", "metropolis")
    linked = link(engine, 1)
    assert linked
    population = Population(linked, random.stream(0))
    population.sweep(1.0, 1)
    population.select()


def compile_constrained() -> None:
    """The kernels for models with constraints."""
    from scipy.optimize import LinearConstraint

    anneal(Model(np.arange(30), None, LinearConstraint(np.ones(30), 3, 3)), time_limit=0.01)
