"""Sort a short array of integers with no branch that depends on the data."""

from shiftod.core import simd
from shiftod.core.arrays import Ints
from shiftod.core.jit import inline, step

BLOCK = 64


@inline
def _exchange(keys: Ints, low: int, high: int, mirrored: bool) -> None:
    left, right = simd.load(keys, low, BLOCK), simd.load(keys, high, BLOCK)
    right = simd.reverse(right) if mirrored else right
    larger = simd.maximum(left, right)
    simd.store(keys, low, simd.minimum(left, right))
    simd.store(keys, high, simd.reverse(larger) if mirrored else larger)


@step
def merge_blocks(keys: Ints, size: int) -> None:
    """Finish a bitonic sort of `size` keys, in which each block is sorted and the last is padded."""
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
