"""Vectors of 32 or 64 numbers for kernels, as explicit LLVM vector types.

Automatic vectorisation of the same loops is erratic. These types name no instruction set: LLVM splits them
into whatever registers the machine has, so the same code serves SSE, AVX and Arm's NEON.

Vectors take `+ - * ^ & |` lane by lane, and whole numbers wrap around. A mask is an int8 vector that holds
−1 for true and 0 for false.
"""

import ctypes
import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from neurotour.core.numba_internals import cell_address

LANES = 64  # one cache line of bytes
HALF = LANES // 2

_BIT, _BYTE, _INDEX = ir.IntType(1), ir.IntType(8), ir.IntType(32)


def padded(n: int) -> int:
    """The length of the fewest vectors that hold n numbers."""
    return (n + LANES - 1) // LANES * LANES


def aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """An array of zeros that begins on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + LANES, np.int8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(room.data))  # quicker than `room.ctypes`
    return np.ndarray(shape, dtype, buffer=room, offset=-address % LANES)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        cell = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(cell, vector.lanes))


def _floats(kind: Any) -> bool:
    return isinstance(kind.dtype, types.Float)


def _compare(builder: Any, kind: Any, relation: str, left: Any, right: Any) -> Any:
    return (builder.fcmp_ordered if _floats(kind) else builder.icmp_signed)(relation, left, right)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Vector) -> Any:
    """A pointer to the vector that begins at a flat index of a contiguous array."""
    start = context.cast(builder, arguments[1], signature.args[1], types.intp)
    first = cell_address(context, builder, signature.args[0], arguments[0], start, vector.lanes)
    return builder.bitcast(first, context.get_value_type(vector).as_pointer())


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments, signature.return_type), align=1)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + LANES]`."""
    return Vector(array.dtype, LANES)(array, start), _load


@intrinsic
def load_halves(_: Any, array: Any, start: Any, halves: Any) -> Any:
    """`HALF` numbers for each item of the tuple `halves`, whose length is known when compiling."""
    return Vector(array.dtype, HALF * len(halves))(array, start, halves), _load


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector to `array.flat`, from `start` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, vector), align=1)

    return types.none(array, start, Vector(array.dtype, vector.lanes)), generate


@intrinsic
def splat(_: Any, value: Any, like: Any) -> Any:
    """One value in every lane of a vector like `like`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = context.cast(builder, arguments[0], value, like.dtype)
        empty = arguments[1].type(ir.Undefined)
        first = builder.insert_element(empty, cell, _INDEX(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, like.lanes)(None))

    return like(value, like), generate


@intrinsic
def widen(_: Any, vector: Any, like: Any) -> Any:
    """Whole numbers in the type of the array or vector `like`, which is at least as wide."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convert = builder.sitofp if _floats(like) else builder.sext
        return convert(arguments[0], context.get_value_type(signature.return_type))

    return Vector(like.dtype, vector.lanes)(vector, like), generate


@intrinsic
def where(_: Any, mask: Any, vector: Any) -> Any:
    """Whole numbers in the lanes where the mask is true, and 0 in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.and_(builder.sext(arguments[0], arguments[1].type), arguments[1])

    return vector(mask, vector), generate


@intrinsic
def true_lanes(_: Any, mask: Any) -> Any:
    """A mask of up to 64 lanes as a whole number, whose bit k is lane k."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.icmp_signed("<", arguments[0], arguments[0].type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(mask.lanes)), ir.IntType(LANES))

    return types.int64(mask), generate


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a number that has one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], _BIT(1))

    return types.int64(types.int64), generate


def _lanewise(operation: Any, instruction: str) -> None:
    """Give two vectors of one type an operator, by the name of its LLVM instruction."""

    @type_callable(operation)
    def result(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, Vector) and left == right else None

    @lower_builtin(operation, Vector, Vector)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, "f" * _floats(signature.return_type) + instruction)(*arguments)


_lanewise(operator.add, "add")
_lanewise(operator.sub, "sub")
_lanewise(operator.mul, "mul")
_lanewise(operator.xor, "xor")
_lanewise(operator.and_, "and_")
_lanewise(operator.or_, "or_")


@intrinsic
def exceeds(_: Any, left: Any, right: Any) -> Any:
    """The mask of `left > right`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sext(_compare(builder, left, ">", *arguments), ir.VectorType(_BYTE, left.lanes))

    return Vector(types.int8, left.lanes)(left, left), generate


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    """The smaller number in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(_compare(builder, left, "<", *arguments), *arguments)

    return left(left, left), generate


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """The larger number in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(_compare(builder, left, ">", *arguments), *arguments)

    return left(left, left), generate


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    """The largest whole number in any lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = arguments[0].type
        name = f"llvm.vector.reduce.smax.v{vector.lanes}{whole.element}"
        reduce = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(whole.element, [whole]))
        return builder.call(reduce, arguments)

    return vector.dtype(vector), generate


def _fold(builder: Any, vector: Any, combine: Any) -> Any:
    """One number from all lanes, by combining the two halves again and again."""
    while (half := vector.type.count // 2) > 0:
        picks = (ir.VectorType(_INDEX, half)(list(range(start, start + half))) for start in (0, half))
        vector = combine(*(builder.shuffle_vector(vector, vector, pick) for pick in picks))
    return builder.extract_element(vector, _INDEX(0))


@intrinsic
def smallest(_: Any, vector: Any) -> Any:
    """The smallest number in any lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def smaller(left: Any, right: Any) -> Any:
            return builder.select(_compare(builder, vector, "<", left, right), left, right)

        return _fold(builder, arguments[0], smaller)

    return vector.dtype(vector), generate


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """The sum of all lanes, in their own type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _fold(builder, arguments[0], builder.fadd if _floats(vector) else builder.add)

    return vector.dtype(vector), generate
