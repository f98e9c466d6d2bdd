"""Move vectors from and to arrays. Under NUMBA_BOUNDSCHECK, every access is checked.

`vector.operation` explains how an operation is written.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from shiftod.core.simd.vector import (
    INSTRUCTIONS,
    INT32,
    REGISTER_BYTES,
    Vector,
    call_llvm,
    coerce,
    intp,
    mask_bits,
    operation,
    pick,
)


def address_of(context: Any, builder: Any, signature: Any, args: Any, extent: Any) -> Any:
    """Point at `array[index]`, the first two arguments, where `extent` items will be touched."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    if hasattr(index_type, "types"):  # a tuple
        parts = list(zip(cgutils.unpack_tuple(builder, args[1]), index_type.types, strict=True))
    else:
        parts = [(args[1], index_type)]
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    if context.enable_boundscheck:
        last = builder.add(index[-1], builder.sub(extent, extent.type(1)))
        for corner in index, [*index[:-1], last]:
            cgutils.get_item_pointer(context, builder, array_type, array, corner, boundscheck=True)
    return cgutils.get_item_pointer(context, builder, array_type, array, index)


def _first_lanes(context: Any, builder: Any, count: Any, width: int) -> tuple[Any, Any]:
    """A mask of the first `count` lanes, and how many lanes it holds."""
    count = builder.select(builder.icmp_signed("<", count, intp(width)), count, intp(width))
    limit = coerce(context, builder, count, types.intp, Vector(types.int32, width))
    return builder.icmp_signed("<", limit.type(list(range(width))), limit), count


def _read(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)


@operation
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """`width` items from `array[index]` on, along a contiguous last axis."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = address_of(context, builder, signature, args, intp(vector.width))
        return _read(builder, address, context.get_value_type(vector))

    return vector(array, index, width), emit


@operation
def load_first(_: Any, array: Any, index: Any, width: Any, count: Any) -> Any:
    """As `load`, but read at most `count` items, and leave the other lanes 0."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask, extent = _first_lanes(context, builder, args[3], vector.width)
        zeros = context.get_value_type(vector)(None)
        address = address_of(context, builder, signature, args, extent)
        lanes = cgutils.alloca_once(builder, zeros.type)
        # A stream of masked loads gets no prefetching, so a long vector that is full has a plain one.
        is_plain = builder.icmp_signed("==", extent, intp(vector.width)) if vector.width > 8 else cgutils.false_bit
        with builder.if_else(is_plain) as (plain, masked):
            with plain:
                builder.store(_read(builder, address, zeros.type), lanes)
            with masked:
                builder.store(call_llvm(builder, "masked.load", zeros.type, address, INT32(1), mask, zeros), lanes)
        return builder.load(lanes)

    return vector(array, index, width, types.intp), emit


@operation
def gather(_: Any, array: Any, places: Any) -> Any:
    """`array[place]` for each lane's place in a flat array."""
    vector = Vector(array.dtype, places.width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = context.get_value_type(vector)(None)
        for lane in map(INT32, range(vector.width)):
            place = builder.extract_element(args[1], lane)
            address = address_of(context, builder, vector(array, places.dtype), [args[0], place], intp(1))
            result = builder.insert_element(result, builder.load(address), lane)
        return result

    return vector(array, places), emit


def _write(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)


@operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes = coerce(context, builder, args[2], vector, Vector(array.dtype, vector.width))
        _write(builder, address_of(context, builder, signature, args, intp(vector.width)), lanes)

    return types.void(array, index, vector), emit


@operation
def store_first(_: Any, array: Any, index: Any, vector: Any, count: Any) -> Any:
    """As `store`, but write at most `count` lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        mask, extent = _first_lanes(context, builder, args[3], vector.width)
        lanes = coerce(context, builder, args[2], vector, Vector(array.dtype, vector.width))
        address = address_of(context, builder, signature, args, extent)
        # Without AVX-512, a masked store takes many times as long as a plain one, above all on AMD's processors.
        is_plain = builder.icmp_signed("==", extent, intp(vector.width)) if REGISTER_BYTES < 64 else cgutils.false_bit
        with builder.if_else(is_plain) as (plain, masked):
            with plain:
                _write(builder, address, lanes)
            with masked:
                call_llvm(builder, "masked.store", ir.VoidType(), lanes, address, INT32(1), mask)

    return types.void(array, index, vector, types.intp), emit


# Without AVX-512, LLVM would pack lane by lane. These instructions move a register's parts to places from a table.
_SHUFFLES = {
    "avx2": ("llvm.x86.avx2.permd", ir.VectorType(INT32, 8)),
    "neon": ("llvm.aarch64.neon.tbl1.v16i8", ir.VectorType(ir.IntType(8), 16)),
}


def _compress(builder: Any, register: Any, chosen: Any) -> Any:
    """Move the lanes whose bits are set in the integer `chosen` to the front."""
    lanes = register.type.count
    if INSTRUCTIONS not in _SHUFFLES:
        mask = builder.bitcast(builder.trunc(chosen, ir.IntType(lanes)), ir.VectorType(ir.IntType(1), lanes))
        unused = register.type(ir.Undefined)
        return call_llvm(builder, "experimental.vector.compress", register.type, register, mask, unused)
    name, parts = _SHUFFLES[INSTRUCTIONS]
    if (table := builder.module.globals.get(f"shuffles{lanes}")) is None:
        places = np.argsort(
            ~np.arange(1 << lanes)[:, None] >> np.arange(parts.count) * lanes // parts.count & 1, kind="stable"
        )
        raw = cgutils.make_bytearray(places.astype(f"u{parts.element.width // 8}").tobytes())
        table = cgutils.global_constant(builder, f"shuffles{lanes}", raw, "linkonce_odr")
        table.align = 32
    places = builder.load(builder.gep(builder.bitcast(table, parts.as_pointer()), [chosen]))
    shuffle = cgutils.get_or_insert_function(builder.module, ir.FunctionType(parts, [parts, parts]), name)
    return builder.bitcast(builder.call(shuffle, [builder.bitcast(register, parts), places]), register.type)


@operation
def store_where(_: Any, array: Any, index: Any, vector: Any, mask: Any) -> Any:
    """Pack the lanes under `mask` from `array[index]` on, and count them.

    Up to a whole vector's room is overwritten.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = address_of(context, builder, signature, args, intp(vector.width))
        register_bytes = 16 if INSTRUCTIONS == "neon" else REGISTER_BYTES
        count, lanes = intp(0), min(vector.width, 8 * register_bytes // array.dtype.bitwidth)
        all_bits = mask_bits(builder, args[3])
        for start in range(0, vector.width, lanes):
            part = pick(builder, args[2], range(start, start + lanes))
            part = coerce(context, builder, part, vector, Vector(array.dtype, lanes))
            if REGISTER_BYTES == 64:
                chosen = mask_bits(builder, pick(builder, args[3], range(start, start + lanes)))
            else:
                chosen = builder.and_(builder.lshr(all_bits, intp(start)), intp((1 << lanes) - 1))
            _write(builder, builder.gep(address, [count]), _compress(builder, part, chosen))
            count = builder.add(count, builder.ctpop(chosen))
        return count

    return types.intp(array, index, vector, mask), emit
