"""Sort many short lists at once. Each list runs down one lane of some *rows*, and a row is a register.

Two rows trade values by one minimum and one maximum, with no shuffle. `vector.operation` explains how an
operation is written.
"""

from collections.abc import Iterator
from typing import Any

from numba import types

from shiftod.core.simd.loads import address_of
from shiftod.core.simd.vector import REGISTER_BYTES, Vector, choice, intp, operation

ROWS = 16  # in a block, which all but fits into the registers of AVX2

Pairs = Iterator[tuple[int, int]]


def _merging(wires: range) -> Pairs:
    """Batcher's odd-even merge of the two sorted halves of some wires."""
    if len(wires) == 2:
        yield wires[0], wires[1]
        return
    yield from _merging(wires[::2])
    yield from _merging(wires[1::2])
    yield from zip(wires[1:-1:2], wires[2::2], strict=True)


def _sorting(wires: range) -> Pairs:
    """Batcher's odd-even merge sort."""
    if half := len(wires) // 2:
        yield from _sorting(wires[:half])
        yield from _sorting(wires[half:])
        yield from _merging(wires)


def _network(pairs: list[tuple[int, int]]) -> Any:
    """An operation that orders pairs of the rows from `array[index]` on. A row stays in a register between its uses."""
    last_uses = {row: step for step, pair in enumerate(pairs) for row in pair}

    def define(_: Any, array: Any, index: Any) -> Any:
        vector = Vector(array.dtype, 8 * REGISTER_BYTES // array.dtype.bitwidth)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            first = address_of(context, builder, signature, args, intp(len(last_uses) * vector.width))
            first = builder.bitcast(first, context.get_value_type(vector).as_pointer())
            places = [builder.gep(first, [intp(row)]) for row in range(len(last_uses))]
            held: dict[int, Any] = {}
            for step, pair in enumerate(pairs):
                sides = [held[row] if row in held else builder.load(places[row], align=1) for row in pair]
                for row, symbol in zip(pair, "<>", strict=True):
                    held[row] = choice(symbol)(builder, vector.dtype, *sides)
                    if last_uses[row] == step:
                        builder.store(held[row], places[row], align=1)

        return types.void(array, index), emit

    return operation(define)


sort_rows = _network(list(_sorting(range(ROWS))))  # sorts a block in place
merge_rows = _network(list(_merging(range(2 * ROWS))))  # sorts two sorted blocks in a row as one
