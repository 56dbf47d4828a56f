"""The stages for a drawing with loops. The usual search orders the paths with their starts held."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from neurotour._run import Run, Step
from neurotour.core.random import RandomState, stream
from neurotour.core.types import Int32s, Int64s, Tour
from neurotour.problems.tsp import TSP
from neurotour.results.tour import Stage
from neurotour.tours.loops import reinsertion
from neurotour.tours.loops.parameters import LoopParameters
from neurotour.tours.loops.ways import WIDTH, drawing_of, with_best_ways
from neurotour.tours.parameters import TourParameters
from neurotour.tours.result import Result
from neurotour.tours.search.plan import stages_of
from neurotour.tours.search.search import TourSearch
from neurotour.tours.strokes import DirectedTour, with_best_directions

_MOVES_A_SLICE = 1000
_FEWEST_FOR_THREADS = 2000  # paths. Fewer have their neighbours before a thread has started
_COOLING_SHARE = 0.9  # of a stage's time, so that its last round can end


def solve_loops(
    problem: TSP,
    run: Run,
    parameters: TourParameters,
    initial: list[DirectedTour],
    tuning: LoopParameters | None = None,
) -> Result:
    tuning = tuning or LoopParameters()
    search = LoopSearch(problem, run, parameters, tuning, initial)
    search.drive("lin-kernighan", search.reorder(afresh=not initial))
    search.drive("starting vertices", search.settle())
    with run.time_share(tuning.annealing_share):
        search.drive("ruin and recreate", search.anneal())
    with run.time_share(tuning.ordering_share):
        search.drive("kicks and crossover", search.reorder(fully=True))
    search.drive("starting vertices", search.settle())
    if run.time_limit is not None:
        search.drive("ruin and recreate", search.linger())
    return search.result()


class LoopSearch:
    """Holds a tour with the ways of its paths, and the best pair so far. A stage yields how far it is."""

    def __init__(
        self,
        problem: TSP,
        run: Run,
        parameters: TourParameters,
        tuning: LoopParameters,
        initial: list[DirectedTour],
    ) -> None:
        assert problem.paths is not None
        self._problem, self._run, self._parameters, self._tuning = problem, run, parameters, tuning
        self._is_loop, self._drawing = problem.paths.is_loop, drawing_of(problem)
        self._random = np.random.default_rng(run.seed)
        self._moves = 0
        self._stages: list[Stage] = []
        self._ordering: TourSearch | None = None  # while it may know a better order than the present one
        self._tour, self._ways = problem.given_order(), problem.paths.starts
        self._shortest, self._best = math.inf, (self._tour, self._ways)
        for tour in [*initial, with_best_directions(problem, problem.given_order())]:
            self._take_order(tour)

    def _fixed(self, ways: Int64s) -> TSP:
        return self._problem.starting_at(ways * self._is_loop)

    def _directed(self, tour: Tour, ways: Int64s) -> DirectedTour:
        return DirectedTour(tour, (ways > 0) & ~self._is_loop)

    def _take(self, tour: Tour, ways: Int64s) -> None:
        self._tour, self._ways = tour, ways
        length = float(self._fixed(ways).legs(*self._directed(tour, ways)).sum())
        if length < self._shortest:
            self._shortest, self._best = length, (tour, ways)

    def _take_order(self, found: DirectedTour) -> None:
        ways = self._ways if found.reversed is None else np.where(self._is_loop, self._ways, found.reversed)
        self._take(found.tour, ways)

    def drive(self, name: str, fractions: Iterable[float]) -> None:
        """Run and record a stage, which goes on from the best tour."""
        if self._stages and self._run.stop_reason:
            return
        self._take(*self._best)
        self._run.drive(name, (Step(fraction, self._shortest, self._best_tour) for fraction in fractions))
        self._collect_order()
        self._stages.append(Stage(name, self._shortest, self._run.elapsed()))

    def _best_tour(self) -> Tour:
        return self._problem.canonical(*self._directed(*self._best))[0]

    def _collect_order(self) -> None:
        if self._ordering:
            self._take_order(self._ordering.answer())
        self._ordering = None

    def reorder(self, afresh: bool = False, fully: bool = False) -> Iterator[float]:
        """Order the paths with their starts held: by Lin-Kernighan moves, or `fully` by all of the search."""
        held, (tour, backwards) = self._fixed(self._ways), self._directed(self._tour, self._ways)
        if self._is_loop.all():  # points make half as many nodes as segments do
            held, backwards = replace(held, points=held.segments[:, 0], segments=None, paths=None), None  # type: ignore[index]
        search = self._ordering = TourSearch(held, self._run, self._parameters)
        yield from (0.0 for _ in search.start([] if afresh else [DirectedTour(tour, backwards)]))
        if afresh:
            search.offer(DirectedTour(tour, backwards))
        for steps in (steps for _, steps in stages_of(search)) if fully else [search.descend()]:
            yield from (step.fraction for step in steps)
        self._collect_order()
        yield 1.0

    def settle(self) -> Iterator[float]:
        """Move the starts to the best vertices for this order, looking all round and then ever closer."""
        most_ways, closed, spacing = self._drawing.paths["count"].max(), self._problem.closed, 1.0
        tour, ways = self._tour, self._ways
        while True:
            for shift in [0, len(tour) // 2][: 1 + closed]:  # a pass holds the first path of a closed tour
                ways = with_best_ways(self._drawing, np.roll(tour, shift), ways, closed, spacing)
            self._take(tour, ways)
            yield 1 - spacing
            if most_ways * spacing <= WIDTH:
                return
            spacing *= 3 / WIDTH  # the next options span three of these

    def anneal(self) -> Iterator[float]:
        """Cool over the time that is left, or else over a number of moves that follows from the size."""
        if not self._may_improve():
            return
        tuning, n, mean_leg = self._tuning, self._problem.n, self._mean_leg()
        reach = np.minimum(2 * self._drawing.paths["outer"] * self._is_loop, mean_leg).mean()
        moves = tuning.moves(n, min(1.0, reach / (tuning.full_effort_reach * mean_leg or 1.0)))
        round_moves = min(tuning.round_moves(n), moves // tuning.fewest_rounds)
        clock, first_move = self._run.pace(_COOLING_SHARE), self._moves

        def progress() -> float:
            return (self._moves - first_move) / moves if self._run.time_limit is None else clock()

        def temperature(fraction: float) -> float:
            return tuning.first_temperature ** (1 - fraction) * tuning.last_temperature**fraction

        while progress() < 1 and self._may_improve():
            yield from self._round(round_moves, progress, temperature)

    def linger(self) -> Iterator[float]:
        """Go on without heat until the time is up."""
        while self._may_improve():
            yield from self._round(self._tuning.round_moves(self._problem.n), lambda: 0.0, lambda _: 0.0)

    def _may_improve(self) -> bool:
        return self._shortest > 0 and self._problem.n > 1

    def _round(
        self, moves: int, progress: Callable[[], float], temperature: Callable[[float], float]
    ) -> Iterator[float]:
        """Ruin and recreate with fresh neighbours, and then turn stretches round, which that cannot do."""
        problem, tuning, mean_leg = self._problem, self._tuning, self._mean_leg()
        shift = int(self._random.integers(problem.n))
        windows = reinsertion.windows_of(problem, self._tour, tuning.windows(problem.n), shift)
        chains = reinsertion.chains_of(
            problem, self._drawing, windows, self._ways, self._neighbours(), tuning
        )
        tasks = [(chain, stream(self._run.seed, self._moves, at)) for at, chain in enumerate(chains)]
        each = math.ceil(moves / len(chains))
        for first in range(0, each, _MOVES_A_SLICE):
            last = min(first + _MOVES_A_SLICE, each)
            self._run.map(partial(_anneal_window, first, last, mean_leg * temperature(progress())), tasks)
            self._moves += (last - first) * len(chains)
            yield progress()
            if progress() >= 1:
                break
        self._take(*reinsertion.tour_of(chains, windows))
        yield from (progress() for _ in itertools.chain(self.reorder(), self.settle()))

    def _ends(self) -> tuple[Int64s, Int64s]:
        """The points at which each path now begins and ends."""
        paths = self._drawing.paths
        return paths["first"] + self._ways, paths["first"] + (self._ways ^ paths["is_open"])

    def _mean_leg(self) -> float:
        entries, exits = (self._drawing.points[ends[self._tour]] for ends in self._ends())
        return float(np.linalg.norm(entries[1:] - exits[:-1], axis=1).mean())

    def _neighbours(self) -> Int32s:
        """For each path, those that now begin or end near its own ends, or near vertices around its loop."""
        points, paths, tuning = self._drawing.points, self._drawing.paths, self._tuning
        entries, exits = self._ends()
        owners = np.append(np.arange(len(paths)), np.flatnonzero(~self._is_loop))
        tree = KDTree(points[np.append(entries, exits[~self._is_loop])], balanced_tree=False)
        ranks = 1 + np.arange(min(tuning.nearest + 1, len(owners)))
        tour, threads = self._tour, self._run.threads if len(paths) >= _FEWEST_FOR_THREADS else 1
        near = tree.query(points[entries[tour]], ranks, workers=threads)[1]  # in tour order, for the cache
        shares = (np.arange(tuning.probes) + self._random.random((len(paths), 1))) / tuning.probes
        probes = paths["first"][tour, None] + (shares * paths["count"][tour, None]).astype(np.int64)
        around = tree.query(points[probes], workers=threads)[1]
        neighbours = np.empty((len(paths), len(ranks) + tuning.probes), np.int32)
        neighbours[tour] = owners[np.hstack((near, around))]
        return neighbours

    def result(self) -> Result:
        """The best tour, checked and measured on the problem, whose loops now start where they should."""
        problem, seconds = self._fixed(self._best[1]), self._run.elapsed()
        tour, backwards = problem.canonical(*self._directed(*self._best))
        assert backwards is not None
        backwards = backwards & ~self._is_loop
        length = problem.length(problem.check(tour), backwards)
        return Result(
            problem,
            tour,
            length,
            stages=(*self._stages[:-1], Stage(self._stages[-1].name, length, seconds)),
            reversed=backwards,
            stop_reason=self._run.stop_reason or "finished",
            seconds=seconds,
        )


def _anneal_window(
    first: int, last: int, temperature: float, task: tuple[reinsertion.LinkedTour, RandomState]
) -> None:
    chain, random = task
    reinsertion.anneal(chain, first, last, temperature, random)
