"""Ever larger populations of tours, each recruited by descents and then cooled under crossover."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from neurotour._run import Step
from neurotour.tours.search.cycles import links_of
from neurotour.tours.search.population import Crossover, Member, TourPopulation
from neurotour.tours.search.recruits import Recruits, member_of
from neurotour.tours.search.search import TourSearch


class Evolution:
    """Improves the best tour of a search. With `scattered`, members start from random tours."""

    def __init__(self, search: TourSearch, scattered: bool = False) -> None:
        self._search, self._run, self._tuning = search, search.run, search.parameters.evolution
        self._members = [member_of(search, order) for order in search.given] if len(search.given) > 1 else []
        self._recruits = Recruits(search, scattered)

    @functools.cached_property
    def _crossover(self) -> Crossover:
        return Crossover(self._search.graph, self._search.encoding.no_road, self._run)

    def recruit_early(self) -> None:
        """Give another thread a member to make while the best tour has its first descent."""
        self._recruits.send_for(1, self._tuning.noise, settled=False)

    def evolve(self, first: int, last: float) -> Iterator[Step]:
        """Cool populations that grow from size `first` to `last`, each from the one before while warm."""
        search, tuning = self._search, self._tuning
        largest = min(tuning.most_members, tuning.most_member_nodes // search.n)
        growth = tuning.growth_when_large if search.is_large else tuning.growth
        self._members.append(self._best_member())
        size = max(first, len(self._members))
        self._send_for(size, tuning.light_noise if search.is_large else tuning.noise)
        yield from (step._replace(fraction=0.0) for step in search.kick(tuning.first_kick_work))
        costs = []
        while True:
            following = int(min(largest, last, int(growth * size) | 1))
            for _ in self._raise_population(size, following):
                yield search.step(size / (2 * last))
            costs.append(search.cost)
            has_settled = last < math.inf and costs.count(search.cost) >= tuning.settled_after
            if size >= last or has_settled:
                return
            if size >= largest:
                self._members = []
            size = following

    def _raise_population(self, size: int, following: int) -> Iterator[object]:
        """Fill a population, cool it, and kick the best tour. The next one will have `following` members."""
        search, tuning = self._search, self._tuning
        self._send_for(size, tuning.noise)
        for member in self._recruits.collect():
            self._members.append(member)
            if search.n >= tuning.fewest_for_pairs:
                pair = self._population([self._best_member(), member])
                pair.improve_first()
                self._offer(pair)
            yield None
        population = self._population(self._members)
        if not population.uses_threads:
            self._send_for(following, tuning.noise)
        yield from self._cool(population)
        yield from search.kick(tuning.later_kick_work * size)

    def _send_for(self, size: int, noise: tuple[float, float]) -> None:
        """Send for the members that a population of this size lacks, as far as it still has time to cool."""
        may_stop_short = len(self._members) >= self._tuning.first_size
        clock = self._run.pace(self._tuning.recruiting_share)
        lacking = size - len(self._members) - self._recruits.count
        self._recruits.send_for(lacking, noise, is_late=lambda: may_stop_short and clock() > 1)

    def _cool(self, population: TourPopulation) -> Iterator[None]:
        """Lower the weight of entropy to nothing, by the clock if that is quicker, and let members settle."""
        tuning = self._tuning
        generations = int(tuning.patience * math.sqrt(len(self._members)))
        ages = np.arange(1, math.ceil(tuning.last_age * generations) + 1) / generations
        first_weight = tuning.entropy_weight / (tuning.haste if self._search.is_large else 1)
        weights = first_weight * np.maximum(1 - ages, 0)
        clock, done = self._run.pace(tuning.cooling_share), 0
        for age in (tuning.handover_age, tuning.elite_age, tuning.last_age):
            end = min(math.ceil(age * generations), len(weights))
            while done < end:
                some = weights[done : min(end, done + population.generations_a_slice)]
                yield from population.advance(some)
                self._offer(population)
                yield
                if population.has_converged:
                    return
                done = max(done + len(some), int(clock() * generations))
            if age == tuning.handover_age:
                self._members = population.members()
            elif age == tuning.elite_age:
                population.replace_worst(self._best_member())

    def _best_member(self) -> Member:
        return Member(links_of(self._search.order), self._search.cost)

    def _population(self, members: list[Member]) -> TourPopulation:
        return TourPopulation(self._crossover, members, self._search.cost, next(self._search.seeds))

    def _offer(self, population: TourPopulation) -> None:
        if population.record < self._search.cost:
            self._search.offer_order(population.best_order())
