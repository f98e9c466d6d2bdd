import numpy as np
import pytest
from numba import njit

from shiftod.core.simd.sorting_networks import NETWORK_SIZE, pad_keys, sort_keys


@njit
def sort(keys, size):
    pad_keys(keys, size)
    sort_keys(keys, size)


@pytest.mark.parametrize("limit", [2, 100, 2**31])
def test_keys_of_every_number_sort_as_in_numpy(limit):
    rng = np.random.default_rng(0)
    for size in [*range(5 * NETWORK_SIZE + 2), 1023, 1024, 1025, 5000]:
        keys = rng.integers(-limit, limit, size + NETWORK_SIZE + 8, np.int32)
        expected, past_the_room = np.sort(keys[:size]), keys[-8:].copy()
        sort(keys, size)
        np.testing.assert_array_equal(keys[:size], expected)
        np.testing.assert_array_equal(keys[-8:], past_the_room)
