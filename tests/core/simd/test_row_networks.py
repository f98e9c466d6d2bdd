import numpy as np
from numba import njit

from shiftod.core import simd
from shiftod.core.simd.row_networks import ROWS, merge_rows, sort_rows

LANES = simd.REGISTER_BYTES // 4


@njit
def sort_two_blocks(tables):
    for table in range(len(tables)):
        sort_rows(tables, (table, LANES))
        sort_rows(tables, (table, (ROWS + 1) * LANES))
        merge_rows(tables, (table, LANES))


def test_each_lane_is_sorted_and_the_rows_around_stay():
    rng = np.random.default_rng(0)
    tables = rng.integers(-(2**31), 2**31, (400, 2 * ROWS + 2, LANES), np.int32)
    tables[::2] >>= 30  # with ties
    expected = tables.copy()
    expected[:, 1:-1].sort(axis=1)
    sort_two_blocks(tables.reshape(len(tables), -1))
    np.testing.assert_array_equal(tables, expected)
