"""Sort a short array of int32 keys with sorting networks, which have no branch that depends on the data.

Up to `NETWORK_SIZE` keys are sorted in registers. More are sorted in chunks of that size, which are then merged.
"""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Ints
from shiftod.core.jit import inline_kernel, inner_kernel

NETWORK_SIZE = 128
_HALF = NETWORK_SIZE // 2
_LAST_KEY = 2**31 - 1


@inline_kernel
def _exchange(keys: Ints, low: int, high: int, mirrored: bool) -> None:
    """Compare two chunks key by key, and put the smaller keys into the one at `low`. `mirrored` reverses the other.

    keys : (room,), written
    """
    left, right = simd.load(keys, low, NETWORK_SIZE), simd.load(keys, high, NETWORK_SIZE)
    right = simd.reverse(right) if mirrored else right
    larger = simd.maximum(left, right)
    simd.store(keys, low, simd.minimum(left, right))
    simd.store(keys, high, simd.reverse(larger) if mirrored else larger)


@inner_kernel
def _sort_chunks(keys: Ints, size: int) -> None:
    """Sort the first `size` keys by a bitonic sort, a chunk at a time.

    keys : (room,), padded, written
    """
    for start in range(0, size, NETWORK_SIZE):
        simd.store(keys, start, simd.sort(simd.load(keys, start, NETWORK_SIZE)))
    run = NETWORK_SIZE
    while run < size:
        distance = run
        while distance >= NETWORK_SIZE:
            for low in range(0, size, NETWORK_SIZE):
                high = low ^ (2 * run - NETWORK_SIZE if distance == run else distance)
                if low < high < size:  # a chunk past the end would hold only padding
                    _exchange(keys, low, high, distance == run)
            distance //= 2
        for start in range(0, size, NETWORK_SIZE):
            simd.store(keys, start, simd.merge(simd.load(keys, start, NETWORK_SIZE)))
        run *= 2


@inline_kernel
def pad_keys(keys: Ints, size: int) -> None:
    """Put the largest key after the first `size`, so that `sort_keys` can read whole vectors.

    keys : (at least size + NETWORK_SIZE,), written
    """
    simd.store(keys, size, simd.full(np.int32(_LAST_KEY), _HALF))
    if size > NETWORK_SIZE:
        simd.store(keys, size + _HALF, simd.full(np.int32(_LAST_KEY), _HALF))


@inner_kernel
def sort_keys(keys: Ints, size: int) -> None:
    """Sort the first `size` keys, with the smallest network that holds them.

    keys : (at least size + NETWORK_SIZE,), after `pad_keys`, written
    """
    if size <= 16:
        simd.store(keys, 0, simd.sort(simd.load(keys, 0, 16)))
    elif size <= 32:
        simd.store(keys, 0, simd.sort(simd.load(keys, 0, 32)))
    elif size <= 64:
        simd.store(keys, 0, simd.sort(simd.load(keys, 0, 64)))
    else:
        _sort_chunks(keys, size)
