"""New members for a population: descents from noisy greedy tours, made by whichever thread is free."""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from neurotour.core.random import stream
from neurotour.core.types import Int32s
from neurotour.tours.graph.costs import tour_cost
from neurotour.tours.search.cycles import links_of
from neurotour.tours.search.pieces import ArrayTour
from neurotour.tours.search.population import Member
from neurotour.tours.search.search import TourSearch
from neurotour.tours.search.windows import array_tour, search_window, unsettled


def member_of(search: TourSearch, order: Int32s) -> Member:
    return Member(links_of(order), tour_cost(search.graph, order))


class Recruits:
    """The members that have been sent for and not yet collected. With `scattered`, they start at random.

    Other threads begin on them at once, while the caller goes on with work that cannot be shared. Each
    depends on the search as it was when sent for, so it makes no difference when and where it is made.
    """

    def __init__(self, search: TourSearch, scattered: bool = False) -> None:
        self.count = 0
        self._search, self._scattered = search, scattered
        self._batches: list[Iterator[Member | None]] = []

    def send_for(
        self, count: int, noise: tuple[float, float], is_late: Callable[[], bool] = bool, settled: bool = True
    ) -> None:
        """Begin this many, with noise in this range. Those whose turn comes once it `is_late` are left out.

        If the best tour is `settled`, no move starts from an edge that it has too, which saves time.
        """
        if count <= 0:
            return
        search, (least, most) = self._search.fork(), noise
        kept = array_tour(search.order) if settled else unsettled(search.n)

        def recruit(seed: int) -> Member | None:
            if is_late() or search.run.stopping():
                return None
            return self._descent(search, seed, least * (most / least) ** (seed / 2**64), kept)

        is_light = search.n < search.parameters.evolution.fewest_for_threads
        self._batches.append(search.run.share(recruit, itertools.islice(search.seeds, count), is_light))
        self.count += count

    def collect(self) -> Iterator[Member]:
        batches, self._batches, self.count = self._batches, [], 0
        return filter(None, itertools.chain(*batches))

    def _descent(self, search: TourSearch, seed: int, noise: float, kept: ArrayTour) -> Member:
        random = stream(seed)
        order = search.greedy.scattered(random) if self._scattered else search.noisy_start(noise, random)
        tour = array_tour(order, seed % search.n)
        window, waiting, effort = range(search.n), np.ones(search.n, bool), search.descent_effort
        search_window(search.graph, tour, window, kept, waiting, effort, math.inf, random, search.run)
        return member_of(search, tour.order)
