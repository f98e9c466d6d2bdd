"""Decide whether wide data is searched by its `codes`, and with or without a projection. This needs no tree."""

import numpy as np

from shiftod.core.arrays import Floats, Floats32, Graph
from shiftod.core.neighbors.space import Visitor
from shiftod.core.norms import MANHATTAN
from shiftod.core.vector_search.code_search import QUERIES_AT_ONCE, Coded, search_codes
from shiftod.core.vector_search.codes import PANEL, build_codes, leading_axes, similar_together
from shiftod.core.vector_search.tiles import Downcast, choose_downcast, spaced_sample
from shiftod.runtime.blas import one_blas_thread
from shiftod.runtime.threads import run_each, spans

_PROBES = 24
_FEWEST_COLUMNS, _FEWEST_POINTS = 96, 2048  # with fewer of either, products are not most of the work
_FEWEST_AXES, _POINTS_PER_AXIS = 64, 32  # with fewer of either, a projection costs more than it saves
# A tree skips little if near points are this far apart, as a share of their distance to the centre.
_APART_IN_SAMPLE, _APART = 0.3, 0.05
_MEASURE = 2 * PANEL  # measuring one pair takes as long as this many pairs in a tile of float32
_BYTE_PRODUCT = 0.35  # a product of bytes takes this share of the time of one in float32


class CodeIndex:
    """Distinct vectors and their codes."""

    def __init__(self, points: Floats, downcast: Downcast, axes: Floats32 | None, norm: int, threads: int) -> None:
        self.downcast, self.axes, self.norm, self.threads = downcast, axes, norm, threads
        self.points = self._coded(points)

    def _coded(self, values: Floats) -> Coded:
        return Coded(values, build_codes(values, self.downcast, self.axes, self.threads), self.downcast.scale)

    def probe(self, k: int) -> tuple[float, bool]:
        """Search for a few points. Give the pairs measured for each, and tell if their neighbours are far apart."""
        points, found = self.points.values, Graph.empty(_PROBES, k)
        rows = (np.arange(1, 2 * _PROBES, 2) * len(points) // (2 * _PROBES)).astype(np.int32)
        measured = search_codes(self.points, self.points, rows, self.norm, found)
        radii = np.linalg.norm(points[rows] - points[found.neighbors[:, -1]], axis=1)
        to_center = np.linalg.norm(points[rows] - self.downcast.center, axis=1)
        return measured / _PROBES, bool(np.median(radii) >= _APART * np.median(to_center))

    def search(self, k: int, visit: Visitor, queries: Floats | None = None) -> None:
        """See `Index.search`. The queries must be `in_range` of the downcast."""
        with one_blas_thread():
            coded = self.points if queries is None else self._coded(queries)
            order = similar_together(coded.codes, len(coded.values), self.threads)

        def search_block(span: slice) -> None:
            found = Graph.empty(span.stop - span.start, k)
            search_codes(self.points, coded, order[span], self.norm, found)
            visit(order[span], found)

        run_each(search_block, spans(len(order), QUERIES_AT_ONCE), self.threads, "Searching")


def _lie_apart(sample: Floats) -> bool:
    """Tell whether the points of a sample are far from their nearest, unlike those on a line or in tight clusters."""
    sample = sample - sample.mean(axis=0)
    squares = np.einsum("ij,ij->i", sample, sample)
    gaps = squares[::8, None] + squares - 2 * sample[::8] @ sample.T
    return bool(np.median(np.sort(gaps)[:, 1]) >= _APART_IN_SAMPLE**2 * np.median(squares))


def may_take_codes(points: Floats, norm: int) -> bool:
    """Tell whether the norm and the points' shape allow for codes."""
    return norm != MANHATTAN and points.shape[1] >= _FEWEST_COLUMNS and len(points) >= _FEWEST_POINTS


def try_codes(points: Floats, k: int, norm: int, threads: int) -> CodeIndex | None:
    """Index points by their codes, if a tree would skip little and the codes leave few pairs to measure."""
    count, width = points.shape
    if not may_take_codes(points, norm) or count < 2 * PANEL * k:
        return None
    with one_blas_thread():
        if not _lie_apart(spaced_sample(points, 128)):
            return None
        downcast = choose_downcast(spaced_sample(points, 64), np.ptp(points, axis=0).max())
        n_axes = width * 3 // 8 // 32 * 32
        if _FEWEST_AXES <= n_axes <= count / _POINTS_PER_AXIS:
            axes = leading_axes(spaced_sample(points, 6 * n_axes), downcast, n_axes)
            if axes is not None:
                index = CodeIndex(points, downcast, axes, norm, threads)
                measured, apart = index.probe(k)
                # With every column, about 2k pairs would be measured.
                if apart and (measured - 2 * k) * _MEASURE < count * _BYTE_PRODUCT * (1 - n_axes / width):
                    return index
        index = CodeIndex(points, downcast, None, norm, threads)
        measured, apart = index.probe(k)
        return index if apart and (measured - k) * _MEASURE < count * (1 - _BYTE_PRODUCT) else None
