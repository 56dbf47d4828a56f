"""Tours of a one-way matrix from its cheapest assignment, by branching on subtours (Eastman, 1958).

Where costs have no geometry, the assignment has few subtours and costs hardly less than the shortest tour.
A tour must lack some arc of each subtour, so each branch forbids one, and mends the assignment by a
shortest path. This search is cut short and sees only the sparse graph, so it proves nothing.
"""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from neurotour._run import Step
from neurotour.core.types import Floats, Int32s, Int64s, Tour
from neurotour.tours.graph.candidates import beyond, edges_between, joined
from neurotour.tours.graph.costs import ENTRY, EXIT
from neurotour.tours.search.search import TourSearch


class Assignment(NamedTuple):
    """The cheapest way to give each stop a successor of its own, without the arcs forbidden so far."""

    excess: float  # over the cost of the cheapest assignment of all
    predecessor: Int32s
    reduced: Floats  # each arc's reduced cost: 0 if it is taken, infinite if it is forbidden, never negative


class Arcs:
    """Arcs in the order of their tails, and the shortest paths that mend an assignment of them.

    A path steps from one stop to another if the first takes over the other's successor.
    """

    def __init__(self, tails: Int32s, heads: Int32s, n: int) -> None:
        self._tails, self._heads, self._n = tails, heads, n
        self._starts = np.searchsorted(tails, np.arange(n + 1)).astype(np.int32)

    def prices(self, assignment: Assignment, stops: Int64s, limit: float) -> Floats:
        """What it costs to forbid the arc from each of these stops. Prices over the limit may be infinite."""
        losers = assignment.predecessor[self._heads]
        distances = dijkstra(self._paths(assignment, losers), indices=stops, limit=limit)
        row_of = np.full(self._n, -1)
        row_of[stops] = np.arange(len(stops))
        closing = np.flatnonzero((row_of[losers] >= 0) & (losers != self._tails))
        rows, prices = row_of[losers[closing]], np.full(len(stops), np.inf)
        np.minimum.at(prices, rows, distances[rows, self._tails[closing]] + assignment.reduced[closing])
        return prices

    def without(self, assignment: Assignment, stop: int) -> Assignment:
        """The cheapest assignment once the arc from this stop is forbidden. Its price must be finite."""
        losers = assignment.predecessor[self._heads]
        paths = self._paths(assignment, losers)
        distance, via = dijkstra(paths, indices=stop, return_predecessors=True)
        is_closing = losers == stop
        reduced = np.where(is_closing & (self._tails == stop), np.inf, assignment.reduced)
        totals = np.where(is_closing, distance[self._tails] + reduced, np.inf)
        price, taker = totals.min(), self._tails[totals.argmin()]
        successor, predecessor = np.argsort(assignment.predecessor), assignment.predecessor.copy()
        loser = stop
        while taker >= 0:  # back along the path, which began at `stop`
            predecessor[successor[loser]] = taker
            loser, taker = taker, via[taker]
        dual = np.minimum(distance, price)
        reduced = reduced + dual[self._tails] - np.where(is_closing, price, dual[losers])
        return Assignment(assignment.excess + price, predecessor, np.maximum(reduced, 0))

    def _paths(self, assignment: Assignment, losers: Int32s) -> csr_array:
        return csr_array((assignment.reduced, losers, self._starts), (self._n, self._n))


def branch_on_subtours(search: TourSearch) -> Iterator[Step]:
    """Follow the cheapest branch down to a tour, then the cheapest one that was passed by, and so on."""
    tuning, stops = search.parameters.plan, search.n // 2
    limit = _excess(search)
    arcs, assignment = _cheapest_assignment(search, limit)
    waiting: list[tuple[float, int, Assignment, int]] = []  # branches: excess, ticket, parent and stop
    tickets, seen = itertools.count(), set()
    paths, most_paths = 0, min(tuning.paths_a_stop * stops, tuning.most_path_stops // stops)
    while paths < most_paths:
        branches = []
        if (key := hash(assignment.predecessor.tobytes())) not in seen:  # arcs may be forbidden in any order
            seen.add(key)
            subtour = _smallest_subtour(assignment.predecessor)
            if len(subtour) == stops:
                search.offer_order(search.encoding.encode(_tour(assignment.predecessor)))
                limit = min(limit, assignment.excess)
            else:
                subtour = subtour[: tuning.most_branches]
                totals = assignment.excess + arcs.prices(assignment, subtour, limit - assignment.excess)
                branches = [
                    (total, next(tickets), assignment, stop)
                    for total, stop in sorted(zip(totals.tolist(), subtour.tolist(), strict=True))
                    if total < limit
                ]
                paths += len(subtour)
        for branch in branches[1:]:
            heapq.heappush(waiting, branch)
        yield search.step(min(1.0, paths / most_paths))
        if not branches and not (waiting and waiting[0][0] < limit):
            return
        _, _, parent, stop = branches[0] if branches else heapq.heappop(waiting)
        assignment, paths = arcs.without(parent, stop), paths + 1


def _cheapest_assignment(search: TourSearch, limit: float) -> tuple[Arcs, Assignment]:
    """The arcs that a tour with an excess under `limit` could take, and the cheapest assignment."""
    graph, edges, predecessor, _ = search.neighbours
    assert predecessor is not None
    taken = edges_between(graph, 2 * predecessor + EXIT, 2 * np.arange(len(predecessor)) + ENTRY)
    edges = beyond(edges, taken)
    edges = joined(taken, edges.chosen(edges.penalised(graph) < limit))
    reduced = np.maximum(edges.penalised(graph), 0).astype(float)  # the penalties are rounded
    reduced[: len(predecessor)] = 0
    is_forward = edges.tails % 2 == EXIT
    tails = np.where(is_forward, edges.tails, edges.heads) // 2
    heads = np.where(is_forward, edges.heads, edges.tails) // 2
    order = np.argsort(tails, kind="stable")
    arcs = Arcs(tails[order], heads[order], len(predecessor))
    return arcs, Assignment(0.0, predecessor.astype(np.int32), reduced[order])


def _excess(search: TourSearch) -> float:
    """How much more the best tour costs than the cheapest assignment: the sum of its reduced costs."""
    legs = edges_between(search.graph, search.order, np.roll(search.order, 1))
    return float(legs.penalised(search.graph)[legs.tails // 2 != legs.heads // 2].sum())


def _smallest_subtour(predecessor: Int32s) -> Int64s:
    n = len(predecessor)
    links = csr_array((np.ones(n), predecessor, np.arange(n + 1, dtype=np.int32)), (n, n))
    subtour_of = connected_components(links, connection="strong")[1]
    return np.flatnonzero(subtour_of == np.bincount(subtour_of).argmin())


def _tour(predecessor: Int32s) -> Tour:
    before, backwards = predecessor.tolist(), [0]
    while len(backwards) < len(before):
        backwards.append(before[backwards[-1]])
    return np.array(backwards[::-1])
