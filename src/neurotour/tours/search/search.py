"""One search for a short tour: its graph, its best tour, and the local search that improves that."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from neurotour._run import Run, Step
from neurotour.core.random import RandomState, stream
from neurotour.core.types import Flags, Int32s, Int64s
from neurotour.problems.tsp import TSP
from neurotour.tours.graph.candidates import Neighbours, find_neighbours, with_candidates
from neurotour.tours.graph.costs import leg_costs, tour_cost, with_penalties
from neurotour.tours.graph.encoding import Encoding
from neurotour.tours.graph.repeats import Places
from neurotour.tours.parameters import TourParameters
from neurotour.tours.search.greedy import Greedy, hasty_order
from neurotour.tours.search.moves import Effort
from neurotour.tours.search.windows import sweep
from neurotour.tours.strokes import DirectedTour


class TourSearch:
    """Holds the best tour as an `order` of nodes with its `cost`, from the end of `start` on.

    `longest` is the length of a known tour. See `Encoding`.
    """

    def __init__(self, problem: TSP, run: Run, parameters: TourParameters, longest: float = math.inf) -> None:
        self.problem, self.run, self.parameters = problem, run, parameters
        self._places = Places(problem)
        self.encoding = Encoding(self._places.problem, run.stopping, longest)
        self.graph = self.encoding.graph
        self.n = len(self.graph.nodes)
        self.order: Int32s = np.empty(0, np.int32)
        self.cost = 0
        self.given: list[Int32s] = []  # the orders that the search started from
        self.seeds = (int(stream(run.seed, count)[0]) for count in itertools.count())
        self._tuning = tuning = parameters.local_search
        self.is_large = self.n >= tuning.large_windows * tuning.window
        self.is_huge = self.n > parameters.evolution.most_nodes
        self.descent_effort = Effort(tuning.descent_links, tuning.breadth, cuts=0)
        cuts = tuning.kick_cuts_when_one_way if problem.directed else tuning.kick_cuts
        self.kick_effort = Effort(tuning.kick_links, tuning.breadth, cuts)
        self._walks = False

    def answer(self) -> DirectedTour:
        """The best tour, or a hasty one if time ran out before there was any."""
        order = self.order if len(self.order) else hasty_order(self.encoding, stream(self.run.seed))
        tour, backwards = self.encoding.decode(order)
        return DirectedTour(self._places.expand(tour), backwards)

    def length(self) -> float | None:
        """The best tour's length in the problem's own terms, if that is known without measuring it."""
        length = self.encoding.length(self.cost) if len(self.order) else None
        return None if length is None else length + self._places.extra_length

    def step(self, fraction: float) -> Step:
        return Step(fraction, self.length(), lambda: self.problem.canonical(*self.answer())[0])

    def leg_costs(self) -> Int64s:
        return leg_costs(self.graph, self.order)

    def is_coarse(self) -> bool:
        """Whether the best tour is so short that the search should begin again with finer costs."""
        return len(self.order) > 0 and self.encoding.is_coarse(self.cost)

    def is_blocked(self) -> bool:
        """Whether the best tour takes a forbidden arc, or a stand-in for one."""
        return self.cost >= self.encoding.no_road and self.leg_costs().max() >= self.encoding.no_road

    def offer(self, tour: DirectedTour) -> None:
        """Take this tour of stops if it is the shortest so far."""
        self.offer_order(self._encode(tour))

    def offer_order(self, order: Int32s) -> bool:
        """Take this order of nodes if it is the shortest so far. Return whether none is shorter."""
        cost = tour_cost(self.graph, order)
        if not len(self.order) or cost < self.cost:
            self.order, self.cost = order, cost
        return cost == self.cost

    def fork(self, order: Int32s | None = None) -> Self:
        """A search on the graph as it is now that knows no tour but this one, or else the best."""
        fork = copy.copy(self)
        fork.given = []
        if order is not None:
            fork.order, fork.cost = order, tour_cost(self.graph, order)
        return fork

    def _encode(self, tour: DirectedTour) -> Int32s:
        return self.encoding.encode(self._places.contract(tour.tour), tour.reversed)

    def start(self, tours: Sequence[DirectedTour] = ()) -> Iterator[Step]:
        """Find the candidates, and begin from the shortest of these tours or else from a greedy one."""
        self.given = [self._encode(tour) for tour in tours]
        for order in self.given:
            self.offer_order(order)
        yield self.step(0.0)
        yield from (self.step(0.5) for _ in self._find_candidates())
        if not tours:
            self.offer_order(self.greedy.order(0.0, stream(next(self.seeds))))
        if self.problem.segments is not None:
            yield self.step(0.9)
            walked = self.greedy.order(0.0, stream(next(self.seeds)), walk=True)
            greedy = self.greedy.order(0.0, stream(next(self.seeds))) if tours else self.order
            self._walks = tour_cost(self.graph, walked) < tour_cost(self.graph, greedy)
            if not tours:
                self.offer_order(walked)
        yield self.step(1.0)

    def _find_candidates(self) -> Iterator[None]:
        tuning = self.parameters.candidates
        neighbours = yield from find_neighbours(self.encoding, self.run, tuning)
        yield from self._choose_candidates(neighbours, tuning.kept_when_huge if self.is_huge else tuning.kept)

    def _choose_candidates(self, neighbours: Neighbours, count: int) -> Iterator[None]:
        self.neighbours = yield from with_candidates(neighbours, count)
        self.graph = self.neighbours.graph
        self.greedy = Greedy(self.encoding, self.neighbours)
        yield

    def penalise(self) -> Iterator[Step]:
        """Take the Held-Karp bound's penalties, and choose the candidates anew under them.

        This is for costs without geometry, where only penalties keep moves from chasing the cheapest edges.
        """
        from neurotour.tours.proof.bound import start_ascent

        tuning = self.parameters.candidates
        ascent, edges = start_ascent(self.encoding, self.graph, self.neighbours.edges, self.order)
        climbs = min(tuning.ascent_steps, self.n // tuning.nodes_an_ascent_step)
        yield from (self.step(0.0) for _ in ascent.climb(edges, np.geomspace(*tuning.ascent_rates, climbs)))
        graph, outward = with_penalties(self.graph, ascent.best), self.neighbours.outward[:, :0]
        count = tuning.kept_when_penalised + self.n - self.encoding.size
        steps = self._choose_candidates(self.neighbours._replace(graph=graph, outward=outward), count)
        yield from (self.step(0.5) for _ in steps)

    def widen(self) -> None:
        """Seek moves best first from now on, for costs without geometry."""
        tuning = self._tuning
        if self.problem.n > self.parameters.evolution.momentary_stops:
            self.parameters = replace(self.parameters, evolution=self.parameters.evolution_without_geometry)
        links = int(tuning.best_first_links * math.sqrt(self.n))
        self.descent_effort = Effort(links, tuning.breadth, cuts=0, is_best_first=True)
        self.kick_effort = self.descent_effort._replace(cuts=tuning.kick_cuts_without_geometry)

    def noisy_start(self, noise: float, random: RandomState) -> Int32s:
        """Another first tour, made in the way that suited this problem best."""
        return self.greedy.order(noise, random, walk=self._walks)

    def descend(self) -> Iterator[Step]:
        """Make Lin-Kernighan moves until none is left: in windows, then at long edges over the whole tour."""
        windows = self._windows(self._tuning.window) if self.is_large else 1
        yield from self._sweep(windows, np.ones(self.n, bool), self.descent_effort, math.inf)
        if windows > 1:
            yield from self._sweep(1, self._ends_of_long_edges(), self.descent_effort, math.inf)

    def _ends_of_long_edges(self) -> Flags:
        tails, heads, penalties = self.order, np.roll(self.order, -1), self.graph.nodes["penalty"]
        costs = self.leg_costs() + penalties[tails] + penalties[heads]
        is_long = costs > self.graph.candidates["cost"][tails, self._tuning.long_edge_rank]
        ends = np.zeros(self.n, bool)
        ends[tails[is_long]] = ends[heads[is_long]] = True
        return ends

    def kick(self, work: float) -> Iterator[Step]:
        """Kick the best tour with this much work a node."""
        tuning, effort = self._tuning, self.kick_effort
        round_work = min(work, max(tuning.least_round_work, tuning.round_work // self.n))
        widths = itertools.cycle([tuning.wide_window_factor * tuning.window, tuning.window])
        done = 0.0
        while done < work:
            for _ in self._sweep(self._windows(next(widths)), np.zeros(self.n, bool), effort, round_work):
                yield self.step(done / work)
            done += round_work

    def _windows(self, width: int) -> int:
        """How many windows of at least about this width to cut: an even number, to keep two threads busy."""
        if self.n < self._tuning.fewest_for_windows or self.descent_effort.is_best_first:
            return 1  # without geometry, a node's candidates lie all over the tour
        return 2 * max(1, self.n // (2 * width))

    def _sweep(self, windows: int, waiting: Flags, effort: Effort, work: float) -> Iterator[Step]:
        results = sweep(self.graph, self.order, windows, waiting, effort, work, next(self.seeds), self.run)
        for done, (order, gain) in enumerate(results, 1):
            self.order, self.cost = order, self.cost - gain
            yield self.step(done / windows)
