"""Find the least and greatest size of the values in an array, in one pass and with no temporary array."""

import numpy as np

from shiftod.core import simd
from shiftod.core.arrays import Floats
from shiftod.core.jit import kernel

_LANES = 32


@kernel
def magnitude_range(values: Floats) -> tuple[float, float]:
    """Give the least absolute value other than 0, and the greatest. A NaN counts as infinite.

    values : (n_values,)
    """
    least, greatest = simd.full(np.inf, _LANES), simd.full(0.0, _LANES)
    for start in range(0, len(values), _LANES):
        sizes = simd.absolute(simd.load_first(values, start, _LANES, len(values) - start))
        sizes = simd.where(sizes == sizes, sizes, np.inf)
        least = simd.minimum(least, simd.where(sizes > 0.0, sizes, np.inf))
        greatest = simd.maximum(greatest, sizes)
    return simd.smallest(least), simd.largest(greatest)
