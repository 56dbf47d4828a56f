"""The sparse graph that holds nearly all edges of good tours, and the candidate lists drawn from it."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from neurotour._run import Run
from neurotour.core.arrays import as_int64, insert_sorted
from neurotour.core.jit import kernel
from neurotour.core.types import Floats, Int32s, Int64s
from neurotour.problems import kdtree
from neurotour.tours.graph import assignment
from neurotour.tours.graph.costs import (
    CANDIDATE,
    IMPOSSIBLE,
    Costs,
    TourGraph,
    cost,
    edge_costs,
    is_fixed,
    with_penalties,
)
from neurotour.tours.graph.encoding import Encoding
from neurotour.tours.graph.matrix_neighbours import cheapest
from neurotour.tours.parameters import CandidateParameters

_POINTS_A_SLICE = 4096
_FEWEST_FOR_THREAD = 250  # nodes. Fewer find their neighbours in the time that a thread takes to start
_CELLS_A_SLICE = 1 << 19
_NODES_A_SLICE = 1 << 15
_EDGES_A_SLICE = 1 << 19


class Edges(NamedTuple):
    tails: Int32s
    heads: Int32s
    costs: Costs  # without penalties

    def penalised(self, graph: TourGraph) -> Costs:
        penalties = graph.nodes["penalty"]
        return self.costs + penalties[self.tails] + penalties[self.heads] if penalties.any() else self.costs

    def typical(self, graph: TourGraph) -> int:
        """The median penalised cost, in a sample, of edges between stops."""
        sample = self.chosen(slice(None, None, 1 + len(self.costs) // 1000))
        costs = np.sort(sample.penalised(graph)[graph.nodes["stop"][sample.heads] >= 0])
        return int(costs[len(costs) // 2]) if len(costs) else 0

    def chosen(self, which: np.ndarray | slice) -> "Edges":
        return Edges(self.tails[which], self.heads[which], self.costs[which])


def edges_between(graph: TourGraph, tails: np.ndarray, heads: np.ndarray) -> Edges:
    tails, heads = np.ascontiguousarray(tails, np.int32), np.ascontiguousarray(heads, np.int32)
    return Edges(tails, heads, edge_costs(graph, tails, heads))


def joined(*parts: Edges) -> Edges:
    return Edges(*map(np.concatenate, zip(*parts, strict=True)))


def beyond(edges: Edges, known: Edges) -> Edges:
    """Those of the edges that are not among the known ones."""
    return edges.chosen(~np.isin(_pair_keys(edges), _pair_keys(known)))


def _pair_keys(edges: Edges) -> Costs:
    """One number for each edge, which is the same in both directions."""
    low, high = np.minimum(edges.tails, edges.heads), np.maximum(edges.tails, edges.heads)
    return low.astype(np.int64) << 32 | high


class Neighbours(NamedTuple):
    """The sparse graph of an encoding. It knows nothing of tours, so any route solver can build on it."""

    graph: TourGraph  # with penalties where they help
    edges: Edges
    assigned: Int64s | None  # each stop's predecessor in the cheapest assignment of a one-way matrix
    outward: Int32s  # for a matrix, each node's nearest in each direction, which no cheaper edge displaces


def find_neighbours(
    encoding: Encoding, run: Run, tuning: CandidateParameters
) -> Generator[None, None, Neighbours]:
    """Each node's edges to its nearest nodes, to the nearest in every direction, and to the terminals.

    A matrix gets penalties first if it is one-way, or if a few hubs are nearest to all.
    """
    graph, size, directed = encoding.graph, encoding.size, encoding.problem.directed
    assigned = None
    if not directed:
        table = yield from _nearest(encoding, graph, run, tuning)
    if directed or (
        encoding.tree is None and _most_listings(table[:, : tuning.wide_nearest]) > tuning.hub_listings
    ):
        graph, assigned = yield from assignment.penalised_graph(encoding)
        table = yield from _nearest(encoding, graph, run, tuning)
    parts = []
    for begin in range(0, size, _NODES_A_SLICE):
        parts.append(distinct_edges(graph, table, begin, min(begin + _NODES_A_SLICE, size)))
        yield
    for terminal in range(size, len(graph.nodes)):
        spokes = edges_between(graph, np.arange(size), np.full(size, terminal))
        parts.append(spokes.chosen(spokes.costs < IMPOSSIBLE))
    outward = np.empty((0, 0), np.int32) if encoding.tree else table[:, tuning.wide_nearest :]
    return Neighbours(graph, joined(*parts), assigned if directed else None, outward)


def _most_listings(nearest: Int32s) -> int:
    return np.bincount(nearest[nearest >= 0], minlength=1).max()


def sketch(encoding: Encoding) -> Floats:
    """Two rows of rough coordinates for a matrix's stops, by FastMap (Faloutsos and Lin, 1995).

    They only tell directions apart, so that stops at the rim of a cluster find neighbours outside it.
    """
    model = encoding.graph.model
    axes = np.zeros((2, len(model.matrix)))

    def squares_from(pivot: int) -> Floats:
        """Squared distances, less what the axes so far account for. The unit is the dearest real arc."""
        both_ways = np.minimum(model.matrix[pivot], model.matrix[:, pivot]) - model.lowest
        distances = np.minimum(both_ways / unit, 1.0)
        return distances**2 - ((axes - axes[:, pivot, None]) ** 2).sum(axis=0)

    unit = min(model.cap, encoding.no_road / model.scale) or 1.0
    for axis in axes:
        from_one = squares_from(int(squares_from(0).argmax()))
        other = int(from_one.argmax())
        if from_one[other] > 0:
            axis[:] = (from_one - squares_from(other)) / (2 * np.sqrt(from_one[other]))
    return axes


def _nearest(
    encoding: Encoding, graph: TourGraph, run: Run, tuning: CandidateParameters
) -> Generator[None, None, Int32s]:
    tree, size = encoding.tree, encoding.size
    most = _POINTS_A_SLICE if tree else max(1, _CELLS_A_SLICE // size)
    batch = encoding.sides * min(most, max(_FEWEST_FOR_THREAD, size // (4 * run.threads)))
    is_wide = not tree or (encoding.sides == 2 and encoding.problem.n <= tuning.few_segments)
    nearest = tuning.wide_nearest if is_wide else tuning.nearest
    axes = np.empty(0) if tree else sketch(encoding)

    def search(begin: int) -> Int32s:
        end = min(begin + batch, size)
        if tree:
            return kdtree.neighbours(tree, begin, end, nearest, tuning.each_way)
        return cheapest(graph, encoding.no_road, axes, begin, end, nearest, tuning.each_way)

    rows = []
    for block in run.share(search, range(0, size, batch), light=size <= batch):
        rows.append(block)
        yield
    return np.concatenate(rows)


def distinct_edges(graph: TourGraph, table: Int32s, begin: int, end: int) -> Edges:
    """The edges from these rows' nodes to those that they list, once each, without the fixed ones."""
    ends = np.empty((2, (end - begin) * table.shape[1]), np.int32)
    count = _list_edges(graph, table, begin, end, ends)
    return edges_between(graph, ends[0, :count].copy(), ends[1, :count].copy())


@kernel
def _list_edges(graph: TourGraph, table: Int32s, begin: int, end: int, ends: Int32s) -> int:
    count = 0
    for a in range(begin, end):
        for slot in range(table.shape[1]):
            b = as_int64(table[a, slot])
            if b < 0 or is_fixed(graph, a, b):
                continue
            known = False
            for other in range(table.shape[1]):
                listed_before = (other < slot) & (table[a, other] == b)
                listed_from_there = (b < a) & (table[b, other] == a)
                known |= listed_before | listed_from_there
            if not known:
                ends[0, count], ends[1, count] = a, b
                count += 1
    return count


def with_candidates(neighbours: Neighbours, count: int) -> Generator[None, None, Neighbours]:
    """Give each node of the graph its `count` cheapest edges, penalties included, and its outward ones."""
    graph, edges, _, outward = neighbours
    n, merit = len(graph.nodes), edges.penalised(graph)
    if graph.nodes["stop"][-1] < 0:
        # Every node may become an end of the route, but only moves that have gained much need try that.
        graph = with_penalties(graph, np.full(2, 2 * edges.typical(graph)), first=n - 2)
        merit = np.where(edges.heads >= n - 2, -IMPOSSIBLE, merit)
    found = np.full((n, count), -1, np.int32)
    keys = np.full((n, count), IMPOSSIBLE)
    for begin in range(0, len(merit), _EDGES_A_SLICE):
        part = slice(begin, begin + _EDGES_A_SLICE)
        _offer(edges.tails[part], edges.heads[part], merit[part], found, keys)
        yield
    if outward.size:
        found = np.hstack((found, np.pad(outward, [(0, n - len(outward)), (0, 0)], constant_values=-1)))
    width = found.shape[1] + 1
    graph = graph._replace(candidates=np.empty((n, width), CANDIDATE))
    scratch = np.empty(width, np.int32), np.empty(width, np.int64)
    for begin in range(0, n, _NODES_A_SLICE):
        _fill_candidates(graph, found, begin, min(begin + _NODES_A_SLICE, n), *scratch)
        yield
    return neighbours._replace(graph=graph)


@kernel
def _offer(tails: Int32s, heads: Int32s, merit: Costs, found: Int32s, keys: Costs) -> None:
    """Enter each edge in the lists of both its ends, where it is among the best."""
    last = keys.shape[1] - 1
    for edge in range(len(merit)):
        a, b = as_int64(tails[edge]), as_int64(heads[edge])
        if merit[edge] < keys[a, last]:
            insert_sorted(found[a], keys[a], 0, last, b, merit[edge])
        if merit[edge] < keys[b, last]:
            insert_sorted(found[b], keys[b], 0, last, a, merit[edge])


@kernel
def _fill_candidates(
    graph: TourGraph, found: Int32s, begin: int, end: int, nodes: Int32s, costs: Costs
) -> None:
    """Sort what these nodes found by cost. An empty slot holds the node itself, at a cost beyond any gain."""
    for a in range(begin, end):
        for slot in range(len(nodes)):  # apart from the sorting, so that a matrix's cache misses overlap
            b = as_int64(found[a, slot]) if slot < found.shape[1] else -1
            nodes[slot], costs[slot] = (b, cost(graph, a, b)) if b >= 0 else (a, 16 * IMPOSSIBLE)
        for slot in range(len(nodes)):
            b, price, is_known = nodes[slot], costs[slot], False
            for earlier in range(slot):
                is_known |= nodes[earlier] == b  # an outward neighbour is often a near one too
            insert_sorted(nodes, costs, 0, slot, a if is_known else b, 16 * IMPOSSIBLE if is_known else price)
        for slot in range(len(nodes)):
            graph.candidates[a, slot].node, graph.candidates[a, slot].cost = nodes[slot], costs[slot]
