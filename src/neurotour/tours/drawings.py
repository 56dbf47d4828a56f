"""Ordering a drawing that is plotted once, where a search must not take longer than the travel it saves."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neurotour.problems.tsp import TSP
from neurotour.results.tour import Stage
from neurotour.tours.parameters import TourParameters
from neurotour.tours.pipeline import solve
from neurotour.tours.result import Result


@dataclass(frozen=True)
class DrawingParameters:
    """What a large drawing gets instead of the full search, which would take minutes."""

    most_for_full_search: int = 5000  # paths. It takes a few seconds here
    most_for_crossover: int = 25_000  # paths
    population: int = 9  # the first that a large tour gets anyway
    kick_work: int = 100  # a node, where there is no crossover
    paths_a_piece: int = 10  # on average, once the route is cut. Smaller pieces gain more, and take longer
    # The legs that are cut must hold this share of the travel. In hatching they held 0.6, and ordering the
    # pieces saved 9%. In evenly spread drawings they held 0.2 to 0.3, and it saved nothing.
    least_cut_share: float = 1 / 3


def order_drawing(problem: TSP, tuning: DrawingParameters | None = None, **options: Any) -> Result:
    """As `solve` with these options, for an open route of paths or segments with free ends."""
    tuning = tuning or DrawingParameters()
    if problem.n <= tuning.most_for_full_search or options.get("time_limit") is not None:
        return solve(problem, **options)
    full = TourParameters()
    brief = replace(
        full,
        evolution=replace(full.evolution, last_sizes=(), last_size_beyond=tuning.population),
        local_search=replace(full.local_search, lone_kick_work=tuning.kick_work),
    )
    if problem.n > tuning.most_for_crossover:
        brief = replace(brief, evolution=replace(brief.evolution, most_nodes=0))
    result = solve(problem, parameters=brief, **options)
    return _rejoined(result, tuning, **options) if result.stop_reason == "finished" else result


def _rejoined(result: Result, tuning: DrawingParameters, **options: Any) -> Result:
    """Cut the route at its longest legs, and order the pieces.

    In hatching, the ends near a path all belong to its own patch, so no move tries the legs between patches.
    Among the pieces those legs are the short ones.
    """
    problem, tour, backwards = result.problem, result.tour, result.reversed
    assert problem.segments is not None
    legs = problem.legs(tour, backwards)
    longest = np.argsort(-legs, kind="stable")[: problem.n // tuning.paths_a_piece]
    if legs[longest].sum() < tuning.least_cut_share * legs.sum():
        return result
    cuts = 1 + np.sort(longest)
    firsts, lasts = tour[np.append(0, cuts)], tour[np.append(cuts, 0) - 1]
    entries, exits = (
        problem.segments[firsts, backwards[firsts].astype(int)],
        problem.segments[lasts, 1 - backwards[lasts]],
    )
    ends = np.stack((entries, exits), axis=1)
    coarse = order_drawing(TSP.from_segments(ends, problem.metric).as_path(), tuning, **options)
    pieces, backwards = np.split(tour, cuts), backwards.copy()
    for piece in np.flatnonzero(coarse.reversed):
        pieces[piece] = pieces[piece][::-1]
        backwards[pieces[piece]] ^= True
    if problem.paths is not None:
        backwards &= ~problem.paths.is_loop
    tour = np.concatenate([pieces[piece] for piece in coarse.tour])
    length, seconds = problem.length(tour, backwards), result.seconds + coarse.seconds
    stages = (*result.stages, Stage("long legs", length, seconds))
    reason = result.stop_reason if coarse.stop_reason == "optimal" else coarse.stop_reason
    return Result(problem, tour, length, stages, reversed=backwards, stop_reason=reason, seconds=seconds)
