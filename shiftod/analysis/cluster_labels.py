"""Cluster a table's rows."""

from typing import Any

import numpy as np

from shiftod.analysis.detection import Detection
from shiftod.analysis.filtering import Shifted
from shiftod.analysis.preparation import Prepared
from shiftod.core.arrays import Ints
from shiftod.detectors.clusterers import fit_clusterer


def cluster_table(prepared: Prepared, clusterer: Any, cleaned: Shifted | Detection | None = None) -> Ints:
    """Each row's cluster. The rows may first be shifted, or have outliers. Those get -1, as do rows with no values."""
    rows = cleaned.rows if isinstance(cleaned, Shifted) else prepared.X
    kept = ~cleaned.is_outlier[prepared.usable] if isinstance(cleaned, Detection) else slice(None)
    labels = np.full(len(rows), -1)
    labels[kept] = fit_clusterer(clusterer, rows[kept])
    return prepared.spread(labels, -1)
