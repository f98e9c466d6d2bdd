"""Fixed-width vectors for kernels, so that inner loops use the processor's SIMD instructions by construction.

A vector holds a fixed number of values, one in each *lane*. It takes Python's arithmetic, bitwise
and comparison operators lane by lane, and a scalar operand stands for itself in every lane. A
comparison gives a *mask*, which is a vector of booleans. The operations work only inside kernels.

The operands take the type of the first vector among them, `>>` shifts in zeros, and there is no `!=`.
Widths are constants, and should be powers of two. LLVM maps them onto the registers that the machine
has. Only `multiply_add` may fuse roundings, so all else gives the same bits on every machine.
"""

# ruff: noqa: F401
from shiftod.core.simd.byte_products import add_byte_products
from shiftod.core.simd.loads import gather, load, load_first, store, store_first, store_where
from shiftod.core.simd.operations import (
    absolute,
    add_up,
    bits,
    concatenate,
    convert,
    count_bits,
    from_bits,
    full,
    halves,
    highest_bit,
    lane_numbers,
    largest,
    lowest_bit,
    merge,
    multiply_add,
    reinterpret,
    reverse,
    smallest,
    sort,
    sqrt,
    transpose,
    where,
)
from shiftod.core.simd.vector import REGISTER_BYTES, Lanes, maximum, minimum
