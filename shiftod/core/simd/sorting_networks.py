"""Sort a short array of integers with no branch that depends on the data."""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Ints
from shiftod.core.jit import inline, step

BLOCK = 128
_HALF = BLOCK // 2
_LAST_KEY = 2**31 - 1


@inline
def _exchange(keys: Ints, low: int, high: int, mirrored: bool) -> None:
    left, right = simd.load(keys, low, BLOCK), simd.load(keys, high, BLOCK)
    right = simd.reverse(right) if mirrored else right
    larger = simd.maximum(left, right)
    simd.store(keys, low, simd.minimum(left, right))
    simd.store(keys, high, simd.reverse(larger) if mirrored else larger)


@step
def _sort_blocks(keys: Ints, size: int) -> None:
    """A bitonic sort, a block at a time."""
    for start in range(0, size, BLOCK):
        simd.store(keys, start, simd.sort(simd.load(keys, start, BLOCK)))
    run = BLOCK
    while run < size:
        distance = run
        while distance >= BLOCK:
            for low in range(0, size, BLOCK):
                high = low ^ (2 * run - BLOCK if distance == run else distance)
                if low < high < size:  # a block past the end would hold only padding
                    _exchange(keys, low, high, distance == run)
            distance //= 2
        for start in range(0, size, BLOCK):
            simd.store(keys, start, simd.merge(simd.load(keys, start, BLOCK)))
        run *= 2


@inline
def pad_keys(keys: Ints, size: int) -> None:
    """Prepare `size` keys for `sort_keys`. There must be room for a block after them."""
    simd.store(keys, size, simd.full(np.int32(_LAST_KEY), _HALF))
    if size > BLOCK:
        simd.store(keys, size + _HALF, simd.full(np.int32(_LAST_KEY), _HALF))


@step
def sort_keys(keys: Ints, size: int) -> None:
    """Sort padded keys with the smallest network that holds them."""
    if size <= 16:
        simd.store(keys, 0, simd.sort(simd.load(keys, 0, 16)))
    elif size <= 32:
        simd.store(keys, 0, simd.sort(simd.load(keys, 0, 32)))
    elif size <= 64:
        simd.store(keys, 0, simd.sort(simd.load(keys, 0, 64)))
    else:
        _sort_blocks(keys, size)
