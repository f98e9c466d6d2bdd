"""Make, convert, rearrange and reduce vectors. `vector.operation` explains how an operation is written."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from shiftod.core.simd.vector import (
    INT32,
    REGISTER_BYTES,
    Vector,
    call_llvm,
    choice,
    coerce,
    instruction,
    intp,
    mask_bits,
    operation,
    pick,
)


@operation
def full(_: Any, value: Any, width: Any) -> Any:
    """`value` in each of `width` lanes."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = Vector(types.unliteral(value), width.literal_value)
    return vector(value, width), lambda context, builder, _, args: coerce(context, builder, args[0], value, vector)


@operation
def lane_numbers(_: Any, width: Any) -> Any:
    """0, 1, 2 and so on, as int32."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    count = width.literal_value
    return Vector(types.int32, count)(width), lambda *_: ir.VectorType(INT32, count)(list(range(count)))


@operation
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """The lanes as another NumPy type."""
    target = Vector(dtype.instance_type, vector.width)
    return target(vector, dtype), lambda context, builder, _, args: coerce(context, builder, args[0], vector, target)


@operation
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """The lanes' bits as another NumPy type of the same size."""
    target = Vector(dtype.instance_type, vector.width)
    return target(vector, dtype), lambda context, builder, _, args: builder.bitcast(
        args[0], context.get_value_type(target)
    )


@operation
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """The vector `chosen` under the mask, and `other` elsewhere."""
    return chosen(mask, chosen, other), lambda context, builder, _, args: builder.select(
        args[0], args[1], coerce(context, builder, args[2], other, chosen)
    )


@operation
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer whose lowest bit is the first lane."""
    return types.int64(mask), lambda context, builder, _, args: mask_bits(builder, args[0])


@operation
def from_bits(_: Any, value: Any, width: Any) -> Any:
    """Undo `bits`: a mask of `width` lanes, from the lowest bits of an integer."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    count = width.literal_value
    return Vector(types.boolean, count)(types.int64, width), lambda context, builder, _, args: builder.bitcast(
        builder.trunc(args[0], ir.IntType(count)), ir.VectorType(ir.IntType(1), count)
    )


@operation
def lowest_bit(_: Any, value: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda context, builder, _, args: builder.cttz(args[0], cgutils.true_bit)


@operation
def highest_bit(_: Any, value: Any) -> Any:
    """The position of the highest bit that is set."""
    return types.int64(types.int64), lambda context, builder, _, args: builder.sub(
        intp(63), builder.ctlz(args[0], cgutils.true_bit)
    )


@operation
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, with one rounding where the machine can."""
    return addend(left, right, addend), lambda context, builder, _, args: call_llvm(
        builder, "fmuladd", args[2].type, coerce(context, builder, args[0], left, addend), *args[1:]
    )


@operation
def concatenate(_: Any, first: Any, second: Any) -> Any:
    """The lanes of one vector, and then those of another of the same type."""
    width = 2 * first.width
    return Vector(first.dtype, width)(first, second), lambda context, builder, _, args: builder.shuffle_vector(
        *args, ir.VectorType(INT32, width)(list(range(width)))
    )


@operation
def halves(_: Any, vector: Any) -> Any:
    """Undo `concatenate`: the first half of the lanes, and the second."""
    half = vector.width // 2
    both = types.UniTuple(Vector(vector.dtype, half), 2)
    return both(vector), lambda context, builder, _, args: context.make_tuple(
        builder, both, [pick(builder, args[0], range(start, start + half)) for start in (0, half)]
    )


@operation
def reverse(_: Any, vector: Any) -> Any:
    """The lanes, last first."""
    return vector(vector), lambda context, builder, _, args: pick(builder, args[0], range(vector.width)[::-1])


@operation
def transpose(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Take four vectors of four lanes as the rows of a matrix, and give its columns."""
    columns = types.UniTuple(a, 4)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def mix(left: Any, right: Any, *orders: list[int]) -> list[Any]:
            return [builder.shuffle_vector(left, right, ir.VectorType(INT32, 4)(order)) for order in orders]

        upper, lower = (mix(*rows, [0, 4, 2, 6], [1, 5, 3, 7]) for rows in (args[:2], args[2:]))
        even, odd = (mix(*pair, [0, 1, 4, 5], [2, 3, 6, 7]) for pair in zip(upper, lower, strict=True))
        return context.make_tuple(builder, columns, [even[0], odd[0], even[1], odd[1]])

    return columns(a, b, c, d), emit


def _network(partners: Callable[[list[int]], list[int]], any_start: bool) -> Any:
    """A sorting network. In a step, the values on wires i and i ^ partner trade places if they are out of order.

    With `any_start`, wires are dealt out across the registers, as a step between registers needs no shuffle.
    """

    def define(_: Any, vector: Any) -> Any:
        width = vector.width
        per_register = min(width, 8 * REGISTER_BYTES // vector.dtype.bitwidth) if any_start else width
        wires = [lane % per_register * (width // per_register) + lane // per_register for lane in range(width)]

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            lanes = args[0]
            for partner in partners([1 << power for power in range(width.bit_length() - 1)]):
                others = pick(builder, lanes, [wires.index(wire ^ partner) for wire in wires])
                low, high = (choice(symbol)(builder, vector.dtype, lanes, others) for symbol in "<>")
                sides = [lane + width * (wire ^ partner < wire) for lane, wire in enumerate(wires)]
                lanes = builder.shuffle_vector(low, high, ir.VectorType(INT32, width)(sides))
            return pick(builder, lanes, [wires.index(wire) for wire in range(width)])

        return vector(vector), emit

    return operation(define)


def _unary(name: str) -> Any:
    """An operation that calls one of LLVM's intrinsics on each lane."""

    def define(_: Any, vector: Any) -> Any:
        return vector(vector), lambda context, builder, _, args: call_llvm(builder, name, args[0].type, args[0])

    return operation(define)


def _reduction(combine: Callable[..., Any]) -> Any:
    """An operation that folds a vector in half with `combine`, again and again, until one value is left."""

    def define(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            lanes = args[0]
            while half := lanes.type.count // 2:
                halves = pick(builder, lanes, range(half)), pick(builder, lanes, range(half, 2 * half))
                lanes = combine(builder, vector.dtype, *halves)
            return builder.extract_element(lanes, INT32(0))

        return vector.dtype(vector), emit

    return operation(define)


# Batcher's bitonic sort, and its last stage, which sorts lanes that rise and then fall or the reverse.
sort = _network(lambda bits: [step for at, bit in enumerate(bits) for step in (2 * bit - 1, *bits[:at][::-1])], True)
merge = _network(lambda bits: bits[::-1], False)
sqrt = _unary("sqrt")
absolute = _unary("fabs")
count_bits = _unary("ctpop")
smallest = _reduction(choice("<"))
largest = _reduction(choice(">"))
add_up = _reduction(instruction("add", "fadd"))
