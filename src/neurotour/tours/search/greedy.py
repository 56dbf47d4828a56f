"""The greedy start: take edges cheapest first, then chain the pieces, each to the nearest one left."""

import numpy as np

from neurotour.core.arrays import as_int64
from neurotour.core.jit import inline, kernel
from neurotour.core.random import RandomState, below, uniform
from neurotour.core.types import Flags, Int32s, Int64s
from neurotour.tours.graph.candidates import Neighbours
from neurotour.tours.graph.costs import IMPOSSIBLE, TourGraph, cost
from neurotour.tours.graph.encoding import Encoding

_ASSIGNED = 0.5  # arcs of the cheapest assignment weigh less, since one-way tours share many with it
_WALK_CANDIDATES = 6  # a walk ends rather than take an edge further down a candidate list
_FLOOR = 0.3  # of a typical edge: the least weight, where penalties have made many edges cost nothing
_REACH = 100  # how many loose ends, each way in spatial order, a piece looks at


class Greedy:
    """Makes tours that hold every fixed edge. Noise on the edges' costs makes each one different."""

    def __init__(self, encoding: Encoding, neighbours: Neighbours) -> None:
        graph, edges, assigned, _ = neighbours
        self._encoding, self._graph, self._edges = encoding, graph, edges
        self._forced = _forced_paths(encoding)
        weights = edges.penalised(graph).astype(np.float32)
        weights[edges.heads >= encoding.size] = np.inf  # free ends come last
        # Noise multiplies, so an edge that costs nothing needs some weight too.
        has_penalties = graph.nodes["penalty"][: encoding.size].any()
        floor = 1 + (_FLOOR * max(0, edges.typical(graph)) if has_penalties else 0)
        self._weights = np.maximum(weights, 0, out=weights) + np.float32(floor)
        if assigned is not None:
            entries, exits = np.arange(0, encoding.size, 2), 2 * assigned + 1
            partner = np.full(len(graph.nodes), -1)
            partner[entries], partner[exits] = exits, entries
            self._weights[partner[edges.tails] == edges.heads] *= _ASSIGNED

    def order(self, noise: float, random: RandomState, walk: bool = False) -> Int32s:
        """Each cost is first multiplied by a random number between 1 and 1 + `noise`.

        With `walk`, nearest-neighbour walks over the candidates take their edges first.
        """
        keys = _ranked(self._weights, noise, random)
        links, far_end = (array.copy() for array in self._forced)
        if walk:
            _walk(self._graph, int(random[0] % len(links)), links, far_end, np.zeros(len(links), bool))
        _link(self._edges.tails, self._edges.heads, keys, links, far_end)
        return _chained(self._graph, links, _REACH if self._encoding.tree else len(links), random)

    def scattered(self, random: RandomState) -> Int32s:
        """A tour that takes the edges in random order, whatever they cost."""
        keys = _ranked(np.ones_like(self._weights), 1.0, random)
        links, far_end = (array.copy() for array in self._forced)
        _link(self._edges.tails, self._edges.heads, keys, links, far_end)
        return _chained(self._graph, links, len(keys), random)


def hasty_order(encoding: Encoding, random: RandomState) -> Int32s:
    """A valid order for when time has run out: each node goes on to the nearest of a few by number."""
    return _chained(encoding.graph, _forced_paths(encoding)[0], 3, random)


def _forced_paths(encoding: Encoding) -> tuple[Int32s, Int32s]:
    """Each node's neighbours along the edges that a tour must hold, and for each end of a path the other."""
    n, (tails, heads) = len(encoding.graph.nodes), encoding.forced
    links, far_end = np.full((n, 2), -1, np.int32), np.arange(n, dtype=np.int32)
    _link(tails, heads, np.arange(len(tails)), links, far_end)
    return links, far_end


def _ranked(weights: np.ndarray, noise: float, random: RandomState) -> Int64s:
    """Keys whose low halves are the edges' numbers, in the order of their noisy weights."""
    keys = np.empty(len(weights), np.int64)
    _draw_keys(weights, noise, random, keys.view(np.float32), keys.view(np.int32))
    keys.sort()
    return keys


def _chained(graph: TourGraph, links: Int32s, reach: int, random: RandomState) -> Int32s:
    order = np.empty(len(links), np.int32)
    _chain(graph, links, np.empty_like(links), reach, random, order)
    return order


@kernel
def _draw_keys(
    weights: np.ndarray, noise: float, random: RandomState, floats: np.ndarray, wholes: Int32s
) -> None:
    """Sort keys with the edge's number in the low half and its weight, as a float, in the high half."""
    for edge in range(len(weights)):
        wholes[2 * edge], floats[2 * edge + 1] = edge, weights[edge] * (1 + noise * uniform(random))


@kernel
def _link(tails: Int32s, heads: Int32s, keys: Int64s, links: Int32s, far_end: Int32s) -> None:
    """Take each edge that joins the ends of two different paths."""
    for key in keys:
        a, b = as_int64(tails[np.uint32(key)]), as_int64(heads[np.uint32(key)])
        if links[a, 1] < 0 and links[b, 1] < 0 and far_end[a] != b:
            _join_paths(links, far_end, a, b)


@inline
def _join_paths(links: Int32s, far_end: Int32s, a: int, b: int) -> None:
    links[a, int(links[a, 0] >= 0)] = b
    links[b, int(links[b, 0] >= 0)] = a
    first, last = far_end[a], far_end[b]
    far_end[first], far_end[last] = last, first


@kernel
def _walk(graph: TourGraph, first: int, links: Int32s, far_end: Int32s, visited: Flags) -> None:
    """From each path that no walk has visited, go on to the nearest other such path, at both ends.

    In hatching all gaps tie. Taken in any order they leave strays that no short move can collect, whereas
    a walk draws the serpentine.
    """
    for ahead in range(len(links)):
        origin = (first + ahead) % len(links)
        if visited[origin] or links[origin, 1] >= 0:
            continue
        ends = origin, as_int64(far_end[origin])
        visited[ends[0]] = visited[ends[1]] = True
        for end in ends:
            slot = 0
            while slot < _WALK_CANDIDATES and graph.nodes[end].stop >= 0:
                other = graph.candidates[end, slot].node
                slot += 1
                if not visited[other] and links[other, 1] < 0 and graph.nodes[other].stop >= 0:
                    beyond = as_int64(far_end[other])
                    visited[other] = visited[beyond] = True
                    _join_paths(links, far_end, end, other)
                    end, slot = beyond, 0


@inline
def _withdraw(beside: Int32s, node: int) -> None:
    """Take a node out of the ring of loose ends. It still points to where it was."""
    beside[beside[node, 0], 1] = beside[node, 1]
    beside[beside[node, 1], 0] = beside[node, 0]


@kernel
def _chain(
    graph: TourGraph, links: Int32s, beside: Int32s, reach: int, random: RandomState, order: Int32s
) -> None:
    """Follow a path to its end, and go on at the nearest loose end. `beside` is a ring of those left."""
    loose = placed = 0
    for node in range(len(links)):
        order[loose] = node
        loose += links[node, 1] < 0
    for index in range(loose):
        node = order[index - 1 if index else loose - 1]
        beside[order[index], 0], beside[node, 1] = node, order[index]
    node = as_int64(order[below(random, loose)])
    while True:
        first, previous, following = node, -1, node
        while following >= 0:
            order[placed] = node = following
            placed += 1
            following = as_int64(links[node, int(links[node, 0] == previous)])
            previous = node
        if placed == len(order):
            return
        if first != node:
            _withdraw(beside, first)
        _withdraw(beside, node)
        lowest = 16 * IMPOSSIBLE
        for way in range(2):
            other = as_int64(beside[node, way])
            for _ in range(reach):
                price = cost(graph, node, other)
                if price < lowest:
                    lowest, following = price, other
                other = as_int64(beside[other, way])
                if other == beside[node, way]:
                    break
        node = following
