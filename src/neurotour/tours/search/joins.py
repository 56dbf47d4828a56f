"""The loops into which a trial swap of edges splits a tour, and the cheapest way to join them again."""

from typing import NamedTuple

import numpy as np

from neurotour.core.arrays import as_int64, insert_sorted
from neurotour.core.jit import helper, inline
from neurotour.core.simd import lowest_bit
from neurotour.core.types import Int32s
from neurotour.tours.graph.costs import Records, TourGraph, cost, is_fixed
from neurotour.tours.search.cycles import Cycles, Links, empty_cycles
from neurotour.tours.search.pieces import (
    MOST_PIECES,
    PIECES,
    ArrayTour,
    copy_pieces,
    holds,
    node_at,
    piece_holding,
    place_of,
)

JOIN_CANDIDATES = 6  # the cheapest joins nearly always add one of a node's first few candidates
_EFFORT_A_JOIN = 8  # trying a join takes about as long as looking at this many nodes


class CrossoverWorkspace(NamedTuple):
    """One thread's scratch. A child on trial consists of the pieces of `tour` between the sorted `cuts`."""

    tour: ArrayTour
    cycles: Cycles
    cuts: Int32s
    joins: Int32s  # (count, 4): those made on trial, each as an alternating cycle
    piece_at: Int32s
    plans: Records
    buffer: Int32s


def empty_workspace(n: int) -> CrossoverWorkspace:
    order, position, piece_at, buffer = np.empty((4, n), np.int32)
    cuts, joins = np.empty(MOST_PIECES + 2, np.int32), np.empty((MOST_PIECES // 4, 4), np.int32)
    plans = np.empty(3, PIECES)
    return CrossoverWorkspace(
        ArrayTour(order, position), empty_cycles(n), cuts, joins, piece_at, plans, buffer
    )


@inline
def next_node(links: Links, node: int, previous: int) -> int:
    """The neighbour that is not `previous`, found without a branch."""
    return links[np.uint32(node), 0] ^ links[np.uint32(node), 1] ^ previous


@helper
def add_cuts(position: Int32s, cuts: Int32s, cycle: Int32s, count: int) -> int:
    """Enter the cycle's even edges in `cuts`. Return their number, or 0 if one joins the array's ends."""
    for index in range(0, len(cycle), 2):
        p, q = position[cycle[index]], position[cycle[index + 1]]
        if abs(p - q) == len(position) - 1:
            return 0
        cut = as_int64(max(p, q))
        if abs(p - q) == 1 and not holds(cuts, count, cut):
            insert_sorted(cuts, cuts, 0, count, cut, cut)
            count += 1
    return count


@helper
def smallest_loop(links: Links, workspace: CrossoverWorkspace, count: int) -> int:
    """Trace the loops that the pieces form. Leave the smallest in `plans[0]`, and return its size."""
    order, position = workspace.tour
    smallest, pieces, loop = workspace.plans[0], workspace.plans[1], workspace.plans[2]
    for piece in range(count + 1):
        pieces.starts[piece] = workspace.cuts[piece - 1] if piece else 0
        pieces.stops[piece] = workspace.cuts[piece] if piece < count else len(order)
        workspace.piece_at[pieces.starts[piece]] = workspace.piece_at[pieces.stops[piece] - 1] = piece
    fewest = len(order) + 1
    for origin in range(count + 1):
        piece, place = origin, as_int64(pieces.starts[origin])
        size = loop.count = 0
        previous = as_int64(links[order[place], 0])
        while pieces.starts[piece] >= 0:
            end = pieces.starts[piece] + pieces.stops[piece] - 1 - place
            loop.starts[loop.count], loop.stops[loop.count] = place + (end < place), end + (end >= place)
            pieces.starts[piece] = -1  # traced
            loop.count += 1
            size += abs(end - place) + 1
            if end != place:
                previous = node_at(order, end - 1 if end > place else end + 1)
            node = node_at(order, end)
            previous, place = node, as_int64(position[next_node(links, node, previous)])
            piece = as_int64(workspace.piece_at[place])
        if 0 < size < fewest:
            fewest = size
            copy_pieces(loop, smallest)
    return fewest


@helper
def cheapest_join(
    graph: TourGraph,
    near: Int32s,
    links: Links,
    workspace: CrossoverWorkspace,
    lowest: int,
    effort: int,
    join: Int32s,
) -> bool:
    """Find the cheapest exchange, if any is under `lowest`, that joins the loop in `plans[0]` to another.

    Of a long loop only `effort` nodes are searched, shared out among its pieces.
    """
    order, position = workspace.tour
    loop, limit = workspace.plans[0], lowest
    for index in range(loop.count):
        start, stop = as_int64(loop.starts[index]), as_int64(loop.stops[index])
        floor = effort - effort // (loop.count - index)
        for place in range(min(start, stop), max(start, stop)):
            if effort < floor:
                break
            a, effort = node_at(order, place), effort - 1
            outside = 0  # a bit for each candidate that is not in this piece
            for slot in range(JOIN_CANDIDATES):
                there = place_of(position, node_at(near[a], slot))
                outside |= ((start > there) == (stop > there)) << slot
            if not outside:
                continue
            legs = cost(graph, a, node_at(links[a], 0)), cost(graph, a, node_at(links[a], 1))
            while outside:
                candidate = graph.candidates[a, lowest_bit(outside)]
                outside &= outside - 1
                if candidate.cost - max(legs[0], legs[1]) >= lowest:
                    break
                if piece_holding(loop, place_of(position, candidate.node)) >= loop.count:
                    effort -= _EFFORT_A_JOIN
                    lowest = _try_joins(graph, links, a, legs, candidate, lowest, join)
    return lowest < limit


@inline
def _try_joins(
    graph: TourGraph,
    links: Links,
    a: int,
    legs: tuple[int, int],
    candidate: Records,
    lowest: int,
    join: Int32s,
) -> int:
    """Note the cheapest exchange that adds this edge at `a`, if it is under `lowest`. Return the lowest."""
    c = candidate.node
    for other_side in range(2):
        d = node_at(links[np.uint64(c)], other_side)
        opening = candidate.cost - cost(graph, c, d)
        for side in range(2):
            b = node_at(links[a], side)
            price = opening + cost(graph, b, d) - legs[side]
            if price < lowest and not (is_fixed(graph, a, b) or is_fixed(graph, c, d)):
                lowest = price
                join[0], join[1], join[2], join[3] = b, a, c, d
    return lowest
