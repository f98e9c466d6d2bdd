"""Column scalings whose every bit is independent of the order of rows."""

import numpy as np

from shiftod.core.arrays import Floats
from shiftod.errors import unknown

SCALINGS = {"none": "unscaled", "standard": "standardised", "minmax": "scaled to [0, 1]"}


def rescale(X: Floats, scaling: str) -> Floats:
    """Scale each column. A constant one becomes 0."""
    if scaling not in SCALINGS:
        raise unknown("scaling", scaling, SCALINGS)
    if scaling == "none":
        return X
    low = X.min(axis=0)
    span = X.max(axis=0) - low
    shares = (X - low) / np.where(span > 0, span, 1)
    if scaling == "minmax":
        return shares
    ordered = np.sort(np.ascontiguousarray(shares.T))
    return (shares - ordered.mean(axis=1)) / np.where(span > 0, ordered.std(axis=1), 1)
