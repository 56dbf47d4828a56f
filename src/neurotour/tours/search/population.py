"""A population of tours that trade edges while it cools."""

import queue
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from neurotour._run import Run
from neurotour.core.random import streams
from neurotour.core.types import Floats, Int32s
from neurotour.tours.graph.costs import TourGraph
from neurotour.tours.search.crossover import PopulationState, cross, end_generation
from neurotour.tours.search.cycles import Links
from neurotour.tours.search.joins import JOIN_CANDIDATES, CrossoverWorkspace, empty_workspace
from neurotour.tours.search.pieces import ArrayTour

# In members × nodes, each of which takes about 30 ns a generation.
_FEWEST_NODES_FOR_THREADS = 16_000  # a shorter generation takes little more time than handing it over
_NODES_A_SLICE = 30_000
_SCALE_CANDIDATES = 6  # good tours take nearly all their edges from these


class Member(NamedTuple):
    links: Links
    cost: int


def _local_scale(graph: TourGraph, no_road: int) -> Floats:
    """How much the choice of edge matters at each node: half the spread of its cheapest candidates."""
    costs = graph.candidates["cost"][:, :_SCALE_CANDIDATES]
    spread = costs - costs[:, :1]
    return spread.max(axis=1, where=costs < no_road // 2, initial=0) / 2


class Crossover:
    """What all the populations on one graph share: the local scale of costs, and the threads' scratch."""

    def __init__(self, graph: TourGraph, no_road: int, run: Run) -> None:
        self.graph, self.run, self.scale = graph, run, _local_scale(graph, no_road)
        self.near = graph.candidates["node"][:, :JOIN_CANDIDATES].astype(np.int32)
        self._workspaces: queue.SimpleQueue[CrossoverWorkspace] = queue.SimpleQueue()

    def cross(self, state: PopulationState, entropy_weights: Floats, begin: int, end: int) -> int:
        """Call the kernel of this name, unless the run is stopping."""
        if self.run.stopping():
            return 0
        try:
            workspace = self._workspaces.get_nowait()
        except queue.Empty:
            workspace = empty_workspace(len(self.scale))
        cycles = cross(self.graph, state, workspace, entropy_weights, begin, end)
        self._workspaces.put(workspace)
        return cycles


class TourPopulation:
    """With entropy weight T, each member lowers cost − T · entropy.

    The entropy is −Σ k log k over the edges, where k members hold an edge. Each term is weighed by the local
    scale of costs. The population notes its best tour once that costs less than `record`.
    """

    def __init__(self, crossover: Crossover, members: Sequence[Member], record: int, seed: int) -> None:
        self._crossover = crossover
        size, n = len(members), len(crossover.scale)
        links = np.array([links for links, _ in members])
        holders = np.arange(size + 1.0)
        entropies = holders * np.log(np.maximum(holders, 1))
        self.state = PopulationState(
            links,
            links.copy(),
            links.transpose(1, 0, 2).reshape(n, -1).copy(),
            np.array([cost for _, cost in members]),
            streams(seed, size + 1),
            np.arange(size),
            entropies[1:] - entropies[:-1],
            crossover.scale,
            crossover.near,
            ArrayTour(*np.empty((2, n), np.int32)),
            np.array([record]),
        )
        self.has_converged = False  # true once a generation has found all members alike
        self.uses_threads = size * n >= _FEWEST_NODES_FOR_THREADS
        self.generations_a_slice = max(1, _NODES_A_SLICE // (size * n))

    def advance(self, entropy_weights: Floats) -> Iterator[None]:
        """A generation for each weight, of which there should be at most `generations_a_slice`."""
        crossover, size = self._crossover, len(self.state.costs)
        if not self.uses_threads:
            self.has_converged = not crossover.cross(self.state, entropy_weights, 0, size)
            return
        # A few batches for each thread let the threads end together.
        batch = max(1, min(size // (2 * crossover.run.threads), _NODES_A_SLICE // len(crossover.scale)))

        def cross_batch(weight: Floats, begin: int) -> int:
            return crossover.cross(self.state, weight, begin, min(begin + batch, size))

        for weight in entropy_weights[:, None]:
            cycles = 0
            for found in crossover.run.share(partial(cross_batch, weight), range(0, size, batch)):
                cycles += found
                yield
            end_generation(self.state)
            self.has_converged = not cycles

    def improve_first(self) -> None:
        """Let the first member take from the last whatever shortens it."""
        self._crossover.cross(self.state, np.zeros(1), 0, 1)
        end_generation(self.state)

    def replace_worst(self, member: Member) -> None:
        worst = self.state.costs.argmax()
        self.state.links[worst], self.state.costs[worst] = member
        end_generation(self.state)

    def members(self) -> list[Member]:
        return list(map(Member, self.state.links.copy(), self.state.costs.tolist()))

    @property
    def record(self) -> int:
        return int(self.state.record[0])

    def best_order(self) -> Int32s:
        """The tour that set the `record`, if any has."""
        return self.state.best.order.copy()
