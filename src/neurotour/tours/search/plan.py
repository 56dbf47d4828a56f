"""The stages that follow a first tour, and which of them a problem gets."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neurotour._run import Step
from neurotour.core.random import stream
from neurotour.problems import feasibility
from neurotour.tours.search.evolution import Evolution
from neurotour.tours.search.greedy import Greedy
from neurotour.tours.search.search import TourSearch
from neurotour.tours.strokes import DirectedTour


def stages_of(search: TourSearch, before_proof: bool = False) -> Iterator[tuple[str, Iterator[Step]]]:
    """Each stage with its name. What comes next is decided once the stage before has run.

    `before_proof` leaves the rest of the time, and all that a proof does better, to the exact solver.
    """
    if search.n <= 3:
        return
    problem, parameters = search.encoding.problem, search.parameters
    timed = search.run.time_limit is not None and not before_proof
    if problem.directed and problem.n >= parameters.plan.fewest_for_two_way and not len(problem.fixed_edges):
        yield "two-way search", _search_both_ways(search)
    evolution = Evolution(search)
    if not search.is_large:
        evolution.recruit_early()
    yield "lin-kernighan", search.descend()
    lacks_geometry = _lacks_geometry(search)
    if lacks_geometry:
        search.widen()
        evolution = Evolution(search)  # with the new tuning, and without the recruit of the narrow search
    if search.is_blocked() and not before_proof:
        repair = _Repair(search)
        yield "cycle covers", repair.steps()
        if repair.no_tour_exists:
            return
    if lacks_geometry and not search.is_blocked():
        yield from _stages_without_geometry(search)
    if search.is_huge:
        yield "kicks", search.kick(math.inf if timed else parameters.local_search.lone_kick_work)
        return
    first, last = _population_sizes(search)
    yield "kicks and crossover", evolution.evolve(first, math.inf if timed else last)
    if problem.n <= parameters.plan.most_for_restarts and not before_proof:
        yield "restarts", _restart(search, last)


def _stages_without_geometry(search: TourSearch) -> Iterator[tuple[str, Iterator[Step]]]:
    problem = search.encoding.problem
    if not problem.directed:  # a one-way matrix has had the assignment's penalties all along
        yield "penalties", search.penalise()
    yield "best-first moves", search.descend()
    is_plain = problem.closed and not len(problem.fixed_edges)  # as the assignment takes it to be
    if problem.directed and is_plain and problem.n > search.parameters.plan.most_for_restarts:
        from neurotour.tours.search.subtours import branch_on_subtours  # SciPy's graphs are slow to import

        yield "subtour branching", branch_on_subtours(search)


def _population_sizes(search: TourSearch) -> tuple[int, int]:
    """The size of the first population, and of the last if there is no time limit."""
    tuning, run = search.parameters.evolution, search.run
    last = next((size for most, size in tuning.last_sizes if search.n <= most), tuning.last_size_beyond)
    if search.problem.n <= tuning.momentary_stops:
        last *= tuning.one_way_factor if search.problem.directed else 1
        if run.time_limit is None and run.target is None:
            return last, last
    return tuning.first_size_when_large if search.is_large else tuning.first_size, last


def _lacks_geometry(search: TourSearch) -> bool:
    """Whether a matrix is far from the triangle inequality, as a random or a sparse one is."""
    problem = search.problem
    if problem.matrix is None:
        return False
    tour = search.answer().tour
    legs, skips = problem.matrix[tour[:-1], tour[1:]], problem.matrix[tour[:-2], tour[2:]]
    return 2 * (skips > search.parameters.plan.detour_factor * (legs[:-1] + legs[1:])).sum() > len(skips)


def _searches_to_agree(search: TourSearch) -> float:
    """The quorum. Searches are apt to agree on a wrong tour for all but evenly spread points."""
    tuning, legs = search.parameters.plan, np.sort(search.leg_costs())
    if search.problem.directed:
        return tuning.quorum_when_one_way
    is_even = search.problem.points is not None and legs[-1] <= tuning.uneven_legs * legs[len(legs) // 2]
    return tuning.quorum if is_even else tuning.quorum_when_awkward


def _restart(search: TourSearch, first: int) -> Iterator[Step]:
    """Search afresh until independent searches agree on the best cost. The first had `first` members.

    Each search has a vote for each member of its population. Votes for other costs show that the problem is
    hard, so they raise both the votes that the best cost needs and the size of the next search.
    """
    tuning = search.parameters.plan
    quorum, least = first * _searches_to_agree(search), first // 2
    rounding = search.n  # tours of one length can differ by this much in cost
    votes = cast = first
    for scattered in itertools.cycle([True, False]):  # each way to start has blind spots of its own
        dissent = tuning.dissent_weight * (cast - votes)
        lacking = quorum + dissent - votes
        if lacking <= 0 or cast >= tuning.most_votes:
            return
        size = int(min(max(lacking, least), first + dissent, tuning.most_restart_size)) | 1
        fork = search.fork(search.greedy.scattered(stream(next(search.seeds))))
        for _ in itertools.chain(fork.descend(), Evolution(fork, scattered).evolve(size, size)):
            yield search.step(cast / (cast + size))
        if fork.cost <= search.cost + rounding:
            votes = size + (votes if fork.cost >= search.cost - rounding else 0)
        cast += size
        search.offer_order(fork.order)
        yield search.step(1.0)


def _search_both_ways(search: TourSearch) -> Iterator[Step]:
    """Try tours of the matrix averaged with its transpose, where moves may reverse a stretch.

    Roads mostly cost much the same both ways. Where a first such tour is no help, give up at once.
    """
    problem, parameters = search.problem, search.parameters
    assert problem.matrix is not None
    averaged = replace(problem, matrix=(problem.matrix + problem.matrix.T) / 2, directed=False)
    twin = TourSearch(averaged, search.run, parameters)
    either_way = problem.closed or (problem.start is None and problem.end is None)

    def follow(steps: Iterator[Step]) -> Iterator[Step]:
        offered = None
        for step in steps:
            if step.value not in (None, offered):
                offered, tour = step.value, twin.answer().tour
                search.offer(DirectedTour(tour))
                if either_way:
                    search.offer(DirectedTour(tour[::-1]))
            yield search.step(step.fraction)

    before = search.cost
    yield from follow(itertools.chain(twin.start(), twin.descend()))
    if search.cost < before and twin.n > 3:
        yield from follow(
            Evolution(twin).evolve(parameters.evolution.first_size, parameters.plan.two_way_size)
        )


class _Repair:
    """For a tour that still takes forbidden arcs or stand-ins: kick it, and then turn to cycle covers."""

    def __init__(self, search: TourSearch) -> None:
        self._search = search
        self.no_tour_exists = False

    def steps(self) -> Iterator[Step]:
        search, problem, parameters = self._search, self._search.problem, self._search.parameters
        kick_work, tuning = parameters.evolution.first_kick_work, parameters.plan
        yield from search.kick(kick_work)
        if not search.is_blocked():
            return
        from neurotour.tours.search.covers import CycleCovers  # SciPy's optimisers are slow to import

        assert problem.matrix is not None
        strict = search  # the same search, but with stand-ins forbidden
        if (no_road := feasibility.no_road(problem)) < math.inf:
            matrix = np.where(problem.matrix < no_road, problem.matrix, np.inf)
            strict = TourSearch(replace(problem, matrix=matrix), search.run, parameters)
            yield from (search.step(0.0) for _ in strict.start())
        covers = CycleCovers(strict.encoding, strict.neighbours.edges, tuning.most_cover_arcs)
        for number, cover in enumerate(itertools.islice(covers.rounds(search.run), tuning.most_covers)):
            greedy = Greedy(strict.encoding, strict.neighbours._replace(edges=cover))
            patched = strict.fork(greedy.order(0.0, stream(next(search.seeds))))
            for _ in itertools.chain(patched.descend(), patched.kick(kick_work)):
                search.offer(patched.answer())
                yield search.step(number / tuning.most_covers)
            if not search.is_blocked() and number * search.n > tuning.cover_nodes:
                return
        self.no_tour_exists = covers.no_tour_exists and strict is search
