"""Fixed-width vectors for kernels, so that inner loops vectorise by construction.

A vector takes Python's arithmetic, bitwise and comparison operators lane by lane, and a scalar
operand stands for itself in every lane. LLVM maps any width onto the registers that the machine
has. Only `multiply_add` may fuse roundings, so all else gives the same bits on every machine.
"""

from shiftod.core.simd.loads import gather, gather_runs, load, load_first, store, store_first, store_where
from shiftod.core.simd.operations import (
    absolute,
    add_up,
    bits,
    convert,
    count_bits,
    full,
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
    where,
)
from shiftod.core.simd.vector import REGISTER_BYTES, Lanes, maximum, minimum

__all__ = [
    "REGISTER_BYTES",
    "Lanes",
    "absolute",
    "add_up",
    "bits",
    "convert",
    "count_bits",
    "full",
    "gather",
    "gather_runs",
    "highest_bit",
    "lane_numbers",
    "largest",
    "load",
    "load_first",
    "lowest_bit",
    "maximum",
    "merge",
    "minimum",
    "multiply_add",
    "reinterpret",
    "reverse",
    "smallest",
    "sort",
    "sqrt",
    "store",
    "store_first",
    "store_where",
    "where",
]
