"""Small problems that between them reach every kernel. `warmup` solves them to compile those.

A kernel that only a long search reaches is called directly. A test names any kernel that is left out.
"""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

import neurotour as nt
from neurotour.annealing.flips import presolve
from neurotour.annealing.kernels import clusters, polish
from neurotour.annealing.warmup import compile_constrained, compile_population, compile_widths
from neurotour.lab import ahead
from neurotour.problems.geometry.dijkstra import Arcs, shortest_paths

_POINTS = np.random.default_rng(0).random((30_000, 2))
_GRAPH = np.triu(np.random.default_rng(0).random((60, 60)) < 0.1, 1)
_RING = {(at, (at + 1) % 99): 1 for at in range(99)}


def _solve(problem: Any, **options: Any) -> None:
    nt.solve(problem, threads=1, **options)


def _anneal(problem: Any, slices: int = 30, **options: Any) -> None:
    """It stops after some slices of work, since what a time limit reaches would depend on the machine."""
    done = itertools.count(1)
    with contextlib.suppress(nt.InfeasibleError):
        nt.anneal(problem, threads=1, callback=lambda _: next(done) >= slices, **options)


def _tours() -> None:
    one_way = nt.TSP.from_matrix(_POINTS[:800].reshape(40, 40))
    for problem in [_POINTS[:8], _POINTS[:60], _POINTS[:60].reshape(-1, 2, 2), one_way]:
        _solve(problem, bound=True)
    _solve(nt.TSP.from_latlon(_POINTS[:60]).as_path())
    for count in (3000, 30_000):
        _solve(_POINTS[:count], time_limit=0)
    ahead.PARTS["flexmap"]()  # which `auto` starts from on large clusters
    _solve(_POINTS[:200], exact=True)
    triangles = _POINTS[:90].reshape(-1, 3, 2)
    _solve(nt.TSP.from_paths(triangles[:, [0, 1, 2, 0]]))
    shortest_paths(Arcs(np.array([0, 1, 1]), np.ones(1, np.uint32), np.ones(1)), 0, np.array([1]))


def _fleets() -> None:
    for count in (5, 12):
        _solve(nt.VRP(_POINTS[:count], capacity=4, demand=1))


def _qubos() -> None:
    random = np.random.default_rng(0)
    compile_widths()
    compile_population()
    for size, density in [(8, 1.0), (100, 1.0), (400, 0.02)]:
        _anneal(
            random.normal(size=(size, size)) * (random.random((size, size)) < density),
            slices=5,
            time_limit=10,
        )
    ring, states = nt.QUBO(_RING), np.zeros((2, len(_RING)), np.int8)
    _anneal(ring, slices=5, time_limit=10)
    _anneal(nt.MaxCut(_GRAPH))
    presolve.peel(ring)
    clusters.contract(ring, states[0], states)
    polish.quench_all(ring, states)


def _constrained() -> None:
    random = np.random.default_rng(0)
    compile_constrained()
    # A knapsack as a penalty: its weights, with seven bits of slack, must add up to 100.
    weights = np.append(random.integers(5, 30, 30), 2 ** np.arange(7))
    values = np.append(random.integers(5, 30, 30), np.zeros(7))
    _anneal(50 * np.outer(weights, weights) - np.diag(50 * 200 * weights + values))
    _anneal(nt.TourQUBO(_POINTS[:8]).model, slices=5, time_limit=10)


def _ready_made() -> None:
    random = np.random.default_rng(0)
    for size in (12, 201):  # for tabu search, and for annealing
        flow, distance = random.integers(0, 2, (2, size, size))
        for noise in (0, 10**6 * np.eye(size)[::-1], np.pi * np.eye(size)[::-1]):  # for each width of number
            _anneal(nt.QuadraticAssignment(flow + noise, distance), slices=3)
    _anneal(nt.QuadraticAssignment(*random.integers(0, 9, (2, 8, 8))).model)
    sparse = np.triu(random.random((500, 500)) < 0.012, 1)
    dense = np.triu(random.random((60, 60)) < 0.5, 1)
    _anneal(nt.Colouring(dense, 8), slices=5)  # too few colours, so that it comes to crossing
    for problem in [nt.IndependentSet(sparse), nt.IndependentSet(_GRAPH), nt.Clique(sparse)]:
        _anneal(problem)
    _anneal(nt.BalancedPartition(_GRAPH))


def _networks() -> None:
    for part in ahead.PARTS.values():
        part()
    wide = _POINTS[:640].reshape(20, 64)  # units of many columns are laid out another way
    nt.NeuralGas().fit(wide)
    nt.GrowingGrid().fit(wide)
    ahead.fit_cell_structures(wide)
    for neuron in ("normalised", "sigmoid", "threshold"):
        _anneal(nt.IndependentSet(_GRAPH).model, slices=1000, method=nt.Hopfield(neuron=neuron, runs=1))


def _modes() -> None:
    compile_widths(every=True)
    for mode in ("sequential", "synchronous", "asynchronous"):
        _anneal(_RING, mode=mode)
        _anneal(_RING, mode=mode, schedule=nt.Schedule.classic())


# Each part is a task for one process. The longest come first, so that the processes end together.
Parts = dict[str, Callable[[], None]]
SOLVERS: Parts = {
    "tours and proofs": _tours,
    "QUBOs": _qubos,
    "models with constraints": _constrained,
    "ready-made problems": _ready_made,
    "fleets": _fleets,
}
NETWORKS: Parts = {"the networks and estimators": _networks, "the modes of annealing": _modes}
