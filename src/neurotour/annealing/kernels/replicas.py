"""A model made ready for the vector kernels, and the replicas that run on it."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from neurotour.annealing.kernels import chain, lanes, tabu
from neurotour.annealing.kernels.bands import Bands, Grading, make_bands
from neurotour.annealing.kernels.quantise import Integers, colour, dense_rows, quantise
from neurotour.core import random
from neurotour.core.simd import HALF, LANES, aligned, padded
from neurotour.core.types import Floats
from neurotour.networks.boltzmann import update_order
from neurotour.networks.boltzmann.thresholds import AcceptanceRule
from neurotour.problems.models.qubo import QUBO, State

SLICE = 0.003  # seconds of work between two looks at the clock


class Replicas(Protocol):
    """Copies of the machine that run on one engine. A new kind of move is a new class like this."""

    def sweep(self, temperatures: Floats) -> None:
        """One trial per neuron at each temperature, which is in the objective's units."""

    def states(self) -> State:
        """The model's state in each replica, one to a row."""


class Engine:
    """What all replicas of one model share.

    Its costs are estimates in seconds on one core, from the model's size alone. They plan a run without a
    look at the clock, so that one seed gives one result.
    """

    def __init__(
        self,
        model: QUBO,
        detail: float,
        mode: update_order.Mode,
        rule: AcceptanceRule,
        grading: Grading | None = None,
    ) -> None:
        self.model, self.mode, self.rule, self.grading = model, mode, rule, grading
        self.quantisation = quantise(model, detail, grading.grades if grading else None)
        self.couplings = couplings = self.quantisation.couplings
        self.n = n = model.n
        entries = len(couplings.weights)
        self.field_type = (couplings.weights if couplings.narrow == n else couplings.biases).dtype
        field_bytes = self.field_type.itemsize
        # From about 4% full, adding a whole row by vectors beats visiting each neighbour.
        self.dense = entries > 0.04 * n * n * field_bytes**0.5

        # Each cost is a fixed part for the call, and nanoseconds for each neuron or connection. Large models
        # fall out of the cache, and the fields of hubs, and of the parallel modes, take wider vectors.
        out_of_cache = 1 + min(n / 100_000, 3)
        hubs = 1 - int(couplings.starts[couplings.narrow]) / max(entries, 1)
        width = couplings.weights.itemsize * (1 + 2 * hubs if mode == "sequential" else 3)
        self.lanes_cost = 1e-9 * (600 + width * (2.3 * n + 0.35 * entries) * out_of_cache)
        per_link = 1.0 if entries < 16 * n else 1.35  # beyond that, counters do not fit in registers
        self.population_cost = 1e-9 * (600 + (2.6 * n + per_link * entries) * (1 + min(n / 30_000, 3)))
        flip = padded(n) * field_bytes / 60 if self.dense else entries / n
        self.chain_cost = 1e-9 * (300 + 0.1 * n * (9 + flip) * out_of_cache)  # one trial in ten flips
        self.tabu_cost = 1e-9 * (40 + flip + padded(n) * (0.08 + 0.03 * field_bytes))

    @cached_property
    def rows(self) -> Integers:
        return dense_rows(self.couplings) if self.dense else np.empty((0, 0), self.couplings.weights.dtype)

    @cached_property
    def entangled(self) -> State:
        entangled = np.zeros(padded(self.n) // LANES, np.int8)
        chain.find_entangled(self.couplings, entangled)
        return entangled

    @cached_property
    def order(self) -> update_order.UpdateOrder:
        if self.mode == "synchronous":
            return update_order.by_class(colour(self.couplings))
        sizes = np.append(np.abs(self.couplings.weights), 0)
        pulls = np.add.reduceat(sizes, self.couplings.starts[:-1], dtype=float)
        return update_order.at_random(self.n, update_order.PUBLISHED_SHARE, float(pulls.max()))

    def bands(self, kind: Any, first: int, end: int, width: int = 1) -> Bands:
        """New thresholds for these neurons. Each `width` of them take the grade of their first."""
        if not self.grading or first == end:
            count = int(first < end)
            return make_bands(kind, self.rule, np.array([first, end], np.uint32), np.ones(count))
        grades = np.empty_like(self.grading.grades)
        grades[self.quantisation.rank] = self.grading.grades
        grades = grades[first:end:width]
        places = np.append(0, np.flatnonzero(grades[1:] != grades[:-1]) + 1)
        bounds = np.append(first + width * places, end).astype(np.uint32)
        return make_bands(
            kind, self.rule, bounds, self.grading.factors[grades[places]], self.grading.steepness
        )

    def masks(self, states: State) -> State:
        """States of the model, one in each column, as masks in the couplings' order."""
        masks = np.empty_like(states)
        masks[self.quantisation.rank] = -states
        return masks


class LaneReplicas:
    """32 or 64 replicas in the lanes of a vector, from the states `starts` and otherwise from random ones.

    64 make more updates a second, but 32 get further in the same time.
    """

    def __init__(
        self, engine: Engine, rng: random.RandomState, size: int = HALF, starts: State | None = None
    ) -> None:
        self.engine, self.size, couplings = engine, size, engine.couplings
        neurons = aligned((engine.n, size), np.int8)
        lanes.scatter(neurons.reshape(-1).view(np.uint64), rng)
        if starts is not None and len(starts):
            neurons[:, : len(starts)] = engine.masks(starts.T)
        hubs = couplings.narrow if engine.mode == "sequential" else 0  # the other modes treat all as hubs
        self._narrow = engine.bands(couplings.weights.dtype, 0, hubs)
        self._wide = engine.bands(couplings.biases.dtype, hubs, engine.n)
        self.lanes = lanes.Lanes(neurons, (0,) * (size // HALF), rng)
        if engine.mode != "sequential":
            self._order = engine.order._replace(neurons=engine.order.neurons.copy())
            self._decided = aligned(neurons.shape, np.int8)

    def sweep(self, temperatures: Floats) -> None:
        couplings, levels = self.engine.couplings, temperatures / self.engine.quantisation.unit
        if self.engine.mode == "sequential":
            lanes.sweep(couplings, self.lanes, self._narrow, self._wide, levels)
        else:
            lanes.sweep_together(couplings, self.lanes, self._wide, self._order, self._decided, levels)

    def consensus(self) -> NDArray[np.int64]:
        """Twice each replica's consensus, in the couplings' unit."""
        doubled = np.empty(self.size, np.int64)
        lanes.consensus(self.engine.couplings, self.lanes, doubled)
        return doubled

    def select(self) -> None:
        """Replace the worst third of the replicas by copies of the best."""
        lanes.copy_lanes(self.lanes.neurons, self.consensus().argsort(kind="stable"), self.size // 3)

    def state(self, lane: int) -> State:
        return self.engine.quantisation.variables(self.lanes.neurons[:, lane])

    def states(self) -> State:
        return self.engine.quantisation.variables(self.lanes.neurons).T


class ChainReplica:
    """One replica that keeps its fields, from a random state unless it is given one."""

    def __init__(
        self, engine: Engine, rng: random.RandomState, state: State | None = None, random_order: bool = False
    ) -> None:
        self.engine, self._random_order, width = engine, random_order, padded(engine.n)
        neurons, best = aligned((2, width), np.int8)
        fields = aligned((width,), engine.field_type)
        bands = engine.bands(engine.field_type, 0, engine.n, LANES)
        self.chain = chain.Chain(engine.rows, neurons, fields, best, np.zeros(1, np.int64), bands, rng)
        self.barred_until = np.zeros(width, np.int32)
        if state is None:
            masks = np.empty(width, np.int8)
            lanes.scatter(masks.view(np.uint64), rng)
        else:
            masks = engine.masks(state)
        chain.start(engine.couplings, self.chain, masks)

    def sweep(self, temperatures: Floats) -> None:
        couplings, levels = self.engine.couplings, temperatures / self.engine.quantisation.unit
        if self._random_order:
            chain.sweep_at_random(couplings, self.chain, levels)
        else:
            chain.sweep(couplings, self.chain, self.engine.entangled, levels)

    def tabu_search(self, tenure: int, steps: int) -> None:
        tabu.search(self.engine.couplings, self.chain, self.barred_until, tenure, steps)

    def states(self) -> State:
        return self.engine.quantisation.variables(self.chain.neurons)[None]

    def best(self) -> State:
        """The best state that any sweep or tabu step ended in."""
        return self.engine.quantisation.variables(self.chain.best)
