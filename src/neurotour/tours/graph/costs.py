"""The one shape of problem that the search knows: a closed, symmetric tour of nodes, with fixed edges.

`encoding` reduces every other shape to it. Costs are whole numbers, so gains are exact and no search can
go round in circles on rounding errors.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurotour.core.arrays import as_int64
from neurotour.core.jit import helper, inline, kernel
from neurotour.core.types import Floats, Int32s

Costs = NDArray[np.int64]
Records = Any  # an array of records, or one of them; kernels read their fields as attributes

EUCLIDEAN, MANHATTAN, CHEBYSHEV, SPHERE, SYMMETRIC, DIRECTED = range(6)
ENTRY, EXIT = 0, 1
# The cost of an edge that would break the encoding. No tour of other edges costs as much.
IMPOSSIBLE = 1 << 56
_ARC = np.array([math.comb(2 * k, k) / (16**k * (2 * k + 1)) for k in range(10)])  # 2 asin(c/2) / c, by c²

# `penalty` is added to each edge at the node, which changes every tour alike. A negative `stop` marks
# a terminal of an open route: -1 may be joined to any stop, and -2 - s only to stop s. `mate` and
# `other_mate` are the far ends of the node's fixed edges, or -1.
NODE = np.dtype(
    [(axis, np.float64) for axis in "xyz"]
    + [("penalty", np.int64)]
    + [(name, np.int32) for name in ["stop", "side", "mate", "other_mate"]],
    align=True,
)
CANDIDATE = np.dtype([("cost", np.int64), ("node", np.int64)], align=True)


class CostModel(NamedTuple):
    """How a distance becomes a cost: ⌊scale · min(distance − lowest, cap) + offset⌋ · quantum.

    Coordinates in the plane and in space are scaled beforehand, and only matrices are shifted and capped.
    """

    kind: int
    scale: float
    offset: float
    quantum: int
    lowest: float
    cap: float
    forbidden: int  # an edge that costs this much is a forbidden arc, or breaks the encoding
    matrix: Floats


class TourGraph(NamedTuple):
    """`candidates` has a row a node: the edges worth adding, cheapest first, closed by an impossible one."""

    nodes: Records
    model: CostModel
    candidates: Records


def with_penalties(graph: TourGraph, penalties: Costs, first: int = 0) -> TourGraph:
    """A copy of the graph in which the nodes from `first` on have these penalties."""
    nodes = graph.nodes.copy()
    nodes["penalty"][first : first + len(penalties)] = penalties
    return graph._replace(nodes=nodes)


@inline
def cost(graph: TourGraph, a: int, b: int) -> int:
    p, q = graph.nodes[np.uint64(a)], graph.nodes[np.uint64(b)]  # unsigned, to spare the checks for a sign
    if graph.model.kind != EUCLIDEAN or (p.stop | q.stop) < 0:
        return _general_cost(graph.model, p, q) + p.penalty + q.penalty
    dx, dy, dz = p.x - q.x, p.y - q.y, p.z - q.z
    whole = int(math.sqrt(dx * dx + dy * dy + dz * dz) + graph.model.offset)
    return whole * graph.model.quantum + p.penalty + q.penalty


@helper
def _general_cost(model: CostModel, p: Any, q: Any) -> int:
    if model.kind == DIRECTED and p.side == q.side:
        return IMPOSSIBLE
    if (p.stop | q.stop) < 0:
        terminal, stop = (p.stop, q.stop) if p.stop < q.stop else (q.stop, p.stop)
        return 0 if stop < 0 or terminal == -1 or terminal == -2 - stop else IMPOSSIBLE
    if model.kind >= SYMMETRIC:
        distance = model.matrix[p.stop, q.stop] if p.side >= q.side else model.matrix[q.stop, p.stop]
        distance -= model.lowest
        distance = model.scale * (distance if distance < model.cap else model.cap)
    else:
        dx, dy, dz = abs(p.x - q.x), abs(p.y - q.y), abs(p.z - q.z)
        if model.kind == SPHERE:
            distance = model.scale * _angle(dx * dx + dy * dy + dz * dz, p, q)
        elif model.kind == MANHATTAN:
            distance = dx + dy + dz
        else:
            distance = dx if dx > dy else dy
            distance = dz if dz > distance else distance
    return int(distance + model.offset) * model.quantum


@inline
def _angle(square: float, p: Any, q: Any) -> float:
    """The angle between unit vectors from their squared chord c²: 2 asin(c/2), by its series when small."""
    if square < 0.16:
        even = odd = 0.0  # two sums that the processor can work on at once
        for k in range(len(_ARC) - 2, -1, -2):
            even, odd = even * (square * square) + _ARC[k], odd * (square * square) + _ARC[k + 1]
        return math.sqrt(square) * (even + square * odd)
    x, y, z = p.x + q.x, p.y + q.y, p.z + q.z
    return 2 * math.atan2(math.sqrt(square), math.sqrt(x * x + y * y + z * z))


@inline
def is_fixed(graph: TourGraph, a: int, b: int) -> bool:
    node = graph.nodes[np.uint64(a)]
    return (node.mate == b) | (node.other_mate == b)


def edge_costs(graph: TourGraph, tails: Int32s, heads: Int32s) -> Costs:
    """The cost of each edge, without penalties."""
    costs = np.empty(len(tails), np.int64)
    _fill_costs(graph, tails, heads, costs)
    return costs


@kernel
def _fill_costs(graph: TourGraph, tails: Int32s, heads: Int32s, costs: Costs) -> None:
    for edge in range(len(tails)):
        a, b = as_int64(tails[edge]), as_int64(heads[edge])
        costs[edge] = cost(graph, a, b) - graph.nodes[a].penalty - graph.nodes[b].penalty


def leg_costs(graph: TourGraph, order: Int32s) -> Costs:
    """The cost from each node of a tour to the next, without penalties."""
    return edge_costs(graph, order, np.concatenate((order[1:], order[:1])))


def tour_cost(graph: TourGraph, order: Int32s) -> int:
    return int(leg_costs(graph, order).sum())
