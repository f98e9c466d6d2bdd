"""Sort rows by value and collapse the equal ones. A point's id is its place in this order."""

import numpy as np

from shiftod.core.arrays import Floats, Ints, as_index
from shiftod.core.jit import borrowing_kernel, inline, kernel, step

_SIGN = np.uint64(1 << 63)
_SHORT_RUN = 12


@inline
def _ordered_bits(value: float) -> np.uint64:
    """An integer that orders as the float does."""
    bits = np.float64(value + 0.0).view(np.uint64)  # adding 0 turns -0 into 0
    return ~bits if bits >= _SIGN else bits | _SIGN


@kernel
def _sort_keys(rows: Floats, id_bits: int) -> np.ndarray:
    """Pack the first column's leading bits above each row's number."""
    keys = np.empty(len(rows), np.uint64)
    low, high = ~np.uint64(0), np.uint64(0)
    for row in range(len(rows)):
        keys[row] = _ordered_bits(rows[row, 0])
        low, high = min(low, keys[row]), max(high, keys[row])
    dropped = np.uint64(0)
    while (high - low) >> dropped >> np.uint64(64 - id_bits):
        dropped += np.uint64(1)
    for row in range(len(rows)):
        keys[row] = (keys[row] - low) >> dropped << np.uint64(id_bits) | np.uint64(row)
    return keys


@inline
def _compare_values(left: Floats, right: Floats) -> int:
    for column in range(len(left)):
        if left[column] != right[column]:
            return -1 if left[column] < right[column] else 1
    return 0


@inline
def _compare(rows: Floats, left: int, right: int) -> int:
    return _compare_values(rows[as_index(left)], rows[as_index(right)])


@step
def _sort_run(rows: Floats, ids: Ints, spare: Ints) -> None:
    """A stable merge sort of ids by their whole rows."""
    count = len(ids)
    for start in range(0, count, _SHORT_RUN):
        for place in range(start + 1, min(start + _SHORT_RUN, count)):
            row = ids[place]
            while place > start and _compare(rows, ids[place - 1], row) > 0:
                ids[place] = ids[place - 1]
                place -= 1
            ids[place] = row
    size = _SHORT_RUN
    while size < count:
        for start in range(0, count - size, 2 * size):
            left, right, stop = 0, start + size, min(start + 2 * size, count)
            if _compare(rows, ids[right - 1], ids[right]) <= 0:
                continue
            for place in range(size):
                spare[place] = ids[start + place]
            while left < size:
                place = left + right - size
                if right < stop and _compare(rows, ids[right], spare[left]) < 0:
                    ids[place] = ids[right]
                    right += 1
                else:
                    ids[place] = spare[left]
                    left += 1
        size *= 2


@borrowing_kernel
def _collapse(rows: Floats, keys: np.ndarray, id_bits: int, ids: Ints, distinct: Floats, inverse: Ints) -> int:
    """Finish the sort where keys tie, and copy out the distinct rows. Count them."""
    count, shift = len(rows), np.uint64(id_bits)
    start = 0
    for place in range(count):
        ids[place] = keys[place] & ((np.uint64(1) << shift) - np.uint64(1))
        if place + 1 == count or keys[place + 1] >> shift != keys[place] >> shift:
            if place > start:
                _sort_run(rows, ids[start : place + 1], inverse)  # which is free until later
            start = place + 1
    found = 0
    for place in range(count):
        row = as_index(ids[place])
        if not place or keys[place - 1] >> shift != keys[place] >> shift or _compare(rows, ids[place - 1], row):
            for column in range(rows.shape[1]):
                distinct[found, column] = rows[row, column]
            found += 1
        inverse[row] = found - 1
    return found


def collapse_rows(rows: Floats) -> tuple[Floats, Ints]:
    """As `np.unique(rows, axis=0, return_inverse=True)`, many times faster."""
    id_bits = len(rows).bit_length()
    keys = _sort_keys(rows, id_bits)
    keys.sort()
    distinct, inverse = np.empty(rows.shape), np.empty(len(rows), np.int32)
    count = _collapse(rows, keys, id_bits, np.empty_like(inverse), distinct, inverse)
    return (distinct[:count] if 2 * count > len(rows) else distinct[:count].copy()), inverse


@kernel
def find_rows(distinct: Floats, queries: Floats) -> Ints:
    """The place of each query among sorted distinct rows, or -1."""
    places = np.full(len(queries), -1)
    for line in range(len(queries)):
        low, high = 0, len(distinct)
        while low < high and places[line] < 0:
            middle = (low + high) // 2
            side = _compare_values(distinct[middle], queries[line])
            low, high = (middle + 1, high) if side < 0 else (low, middle)
            places[line] = middle if side == 0 else -1
    return places


def value_order(rows: Floats) -> Ints:
    """The row numbers in order of the rows' values."""
    return collapse_rows(np.require(rows, np.float64, ["C", "W"]))[1].argsort(kind="stable")
