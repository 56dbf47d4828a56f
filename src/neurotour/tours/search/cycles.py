"""The difference between two tours, taken apart into cycles whose edges come from each tour in turn."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurotour.core.arrays import as_int64
from neurotour.core.jit import helper, inline
from neurotour.core.random import RandomState, below
from neurotour.core.types import Int32s

# A tour as an (n, 2) array of each node's two neighbours, in either order.
Links = Int32s


class Cycles(NamedTuple):
    """Cycle k is `nodes[starts[k] : starts[k + 1]]`. Its first edge belongs to the first tour."""

    nodes: Int32s
    starts: Int32s
    unused: Int32s  # (n, 2, 2): for each tour, a node's edges that the other lacks, padded with -1
    origins: NDArray[np.uint32]  # the nodes that have any
    path: Int32s
    visit: Int32s  # (n, 2): where on the path the node was left by an edge of each tour, or -1


def empty_cycles(n: int) -> Cycles:
    nodes, starts, path = np.empty((3, 2 * n + 1), np.int32)
    unused, visit = np.empty((n, 2, 2), np.int32), np.full((n, 2), -1, np.int32)
    return Cycles(nodes, starts, unused, np.empty(n, np.uint32), path, visit)


def links_of(order: Int32s) -> Links:
    links = np.empty((len(order), 2), np.int32)
    ring = np.concatenate((order[-1:], order, order[:1]))
    links[order, 0], links[order, 1] = ring[:-2], ring[2:]
    return links


@inline
def has_edge(links: Links, a: int, b: int) -> bool:
    return (links[np.uint32(a), 0] == b) | (links[np.uint32(a), 1] == b)


@inline
def _note_unused(own: Links, other: Links, node: int, unused: Int32s) -> None:
    """List the node's one or two edges that the other tour lacks."""
    a, b = own[np.uint32(node), 0], own[np.uint32(node), 1]
    lacks_a, lacks_b = not has_edge(other, node, a), not has_edge(other, node, b)
    unused[0], unused[1] = a if lacks_a else b, b if lacks_a & lacks_b else -1


@helper
def find_cycles(first: Links, second: Links, cycles: Cycles, random: RandomState) -> int:
    """Walk at random along unused edges of each tour in turn, and cut off each loop. Return their number."""
    unused, path, visit = cycles.unused, cycles.path, cycles.visit
    differing = 0
    for each in range(len(first)):  # without a branch, since which nodes differ is as good as random
        cycles.origins[np.uint64(differing)] = each
        differing += not (has_edge(second, each, first[each, 0]) & has_edge(second, each, first[each, 1]))
    for origin in cycles.origins[:differing]:
        _note_unused(first, second, as_int64(origin), unused[origin, 0])
        _note_unused(second, first, as_int64(origin), unused[origin, 1])
    count = filled = cycles.starts[0] = 0
    for origin in cycles.origins[:differing]:
        node, height = np.uint32(origin), 0
        while height or unused[origin, 0, 0] >= 0:
            tour = height & 1
            path[np.uint64(height)], visit[node, tour] = node, height
            height += 1
            here = unused[node, tour]
            slot = below(random, 2) & (here[1] >= 0)
            other = np.uint32(here[slot])
            here[0], here[1] = here[1 - slot], -1  # the edge is used up, at both its ends
            there = unused[other, tour]
            there[0], there[1] = there[int(there[0] == node)], -1
            node, begin = other, as_int64(visit[other, 1 - tour])
            if begin >= 0:
                size, turn = height - begin, begin & 1  # turned so as to begin with the first tour's edge
                path[np.uint64(height)] = path[begin]  # a turned loop ends with its first node
                for offset in range(size):
                    index = np.uint64(begin + turn + offset)
                    visit[np.uint32(path[index]), offset & 1] = -1
                    cycles.nodes[np.uint64(filled + offset)] = path[index]
                filled += size
                count += 1
                cycles.starts[count], height = filled, begin
    return count
