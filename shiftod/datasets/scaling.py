"""The scalings that experiments and commands offer."""

from shiftod.core.arrays import Floats
from shiftod.core.scaling import Scaler
from shiftod.errors import unknown

SCALINGS = {
    "none": "unscaled",
    "standard": "standardised",
    "minmax": "scaled to [0, 1]",
    "robust": "scaled by median and interquartile range",
}


def rescale(X: Floats, scaling: str) -> Floats:
    """Scale each column. A constant one becomes 0."""
    if scaling not in SCALINGS:
        raise unknown("scaling", scaling, SCALINGS)
    return X if scaling == "none" else Scaler.fit(X, scaling).apply(X)
