"""A would-be tour as a short list of pieces of the real one, so that a trial that fails changes nothing.

Cut c lies between positions c − 1 and c of the tour's array. A piece runs from one cut to another, and
backwards if the first is the higher.
"""

from typing import NamedTuple

import numpy as np

from neurotour.core import simd
from neurotour.core.arrays import as_int64
from neurotour.core.jit import helper, inline
from neurotour.core.types import Int32s
from neurotour.tours.graph.costs import Records

MOST_PIECES = 512
_ROOM = MOST_PIECES + 1  # for the number that `piece_holding` gives to a position in no piece
PIECES = np.dtype([("count", np.int64), ("starts", np.int32, _ROOM), ("stops", np.int32, _ROOM)], align=True)


class ArrayTour(NamedTuple):
    """A tour as an array, and each node's position in it."""

    order: Int32s
    position: Int32s


@inline
def node_at(order: Int32s, place: int) -> int:
    """`order[place]`, in a way that spares Numba its checks for negative indices, here and later."""
    return np.int64(np.uint32(order[np.uint64(place)]))  # type: ignore[return-value]


@inline
def place_of(position: Int32s, node: int) -> int:
    """`position[node]`, read in the same way."""
    return node_at(position, node)


@inline
def piece_holding(pieces: Records, place: int) -> int:
    """The piece that holds this position, or a number from `count` on if none does."""
    block = 0
    while True:
        starts = simd.load_halves(pieces.starts, block, (0,))
        stops = simd.load_halves(pieces.stops, block, (0,))
        places = simd.splat(place, starts)
        holding = simd.true_lanes(simd.exceeds(starts, places) ^ simd.exceeds(stops, places))
        if (holding != 0) | (block + simd.HALF >= pieces.count):
            return block + simd.lowest_bit(holding | 1 << simd.HALF)
        block += simd.HALF


@inline
def holds(cuts: Int32s, count: int, cut: int) -> bool:
    """Whether this cut is among the first `count`, which ascend."""
    while count and cuts[count - 1] > cut:
        count -= 1
    return count > 0 and cuts[count - 1] == cut


@inline
def copy_pieces(source: Records, target: Records) -> None:
    target.count = source.count
    for index in range(source.count):
        target.starts[index], target.stops[index] = source.starts[index], source.stops[index]


@helper
def rearrange(tour: ArrayTour, low: int, plan: Records, buffer: Int32s) -> tuple[int, int]:
    """Lay the window out as the closed list of pieces says. Return the range of positions that changed."""
    count, head, top = plan.count, 0, 0
    for index in range(count):
        if plan.starts[index] == low or plan.stops[index] == low:
            head = index
        if plan.starts[index] + plan.stops[index] > plan.starts[top] + plan.stops[top]:
            top = index
    # The two outer pieces are neighbours in the list, and the way round leads away from the upper one.
    step = count - 1 if (head + 1) % count == top else 1
    begin = as_int64(max(plan.starts[head], plan.stops[head]))  # the lowest piece stays in place
    filled = 0
    for turn in range(1, count - 1):
        index = (head + turn * step) % count
        start, stop = as_int64(plan.starts[index]), as_int64(plan.stops[index])
        if step != 1:
            start, stop = stop, start
        size = abs(stop - start)
        if stop > start:
            for offset in range(size):
                buffer[np.uint64(filled + offset)] = tour.order[np.uint64(start + offset)]
        else:
            for offset in range(size):
                buffer[np.uint64(filled + offset)] = tour.order[np.uint64(start - 1 - offset)]
        filled += size
    for offset in range(filled):
        node = buffer[offset]
        tour.order[np.uint64(begin + offset)] = node
        tour.position[np.uint32(node)] = begin + offset
    return begin, begin + filled
