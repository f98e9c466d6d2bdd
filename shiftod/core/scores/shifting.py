"""Mean shift and medoid shift, for any metric.

A *shift* moves every point to the centre of its k nearest neighbours: their mean, or their medoid, which is
the neighbour with the least distance sum to the others. The next shift searches among the moved points.
An outlier moves far, and MOD and DOD score a row by how far.
"""

from typing import Any, Literal, cast

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints, Points
from shiftod.core.neighbors.averaged import AveragedPoints, average_into
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.graphs import count_repeats, pick_medoids
from shiftod.core.neighbors.space import MeanSpace
from shiftod.core.neighbors.survey import Survey
from shiftod.runtime.threads import run_each, spans

Center = Literal["mean", "medoid"]

# New rows reuse each shift's index. One with more points than this is freed, and built again on demand.
LARGEST_KEPT_INDEX = 2**21
_MOST_KEPT_VALUES = 2**24  # in the points of a shift
_FEWEST_LEAN_COLUMNS = 128
_NEIGHBORS_PER_CALL = 2**19


def shift_once(survey: Survey, k: int, center: Center) -> Points:
    """Move each of the survey's queries to the centre of its k neighbours."""
    space, points = survey.reference.space, survey.reference.points
    moved: Any = np.empty(survey.points.shape) if center == "mean" else np.empty(len(survey.points), np.int32)

    def to_means(ids: Ints, found: Graph) -> None:
        cast(MeanSpace, space).means(points, found.neighbors, moved, ids)

    def to_medoids(ids: Ints | slice, neighbors: Ints) -> None:
        members, weights = count_repeats(neighbors)
        moved[ids] = pick_medoids(members, weights, space.distance_sums(points, members, weights))

    if center == "mean":
        survey.visit(k, to_means, with_distances=False)
        return moved
    if space.shares_distances:
        neighbors = np.empty((len(moved), k), np.int32)
        survey.visit(k, lambda ids, found: neighbors.__setitem__(ids, found.neighbors), with_distances=False)
        blocks = spans(len(moved), _NEIGHBORS_PER_CALL // k)
        run_each(lambda span: to_medoids(span, neighbors[span]), blocks, space.threads, "Measuring")
    else:
        survey.visit(k, lambda ids, found: to_medoids(ids, found.neighbors), with_distances=False)
    return points.take(moved, axis=0)


class Shifts:
    """The reference points, shifted again and again. `advance` carries on where it stopped."""

    def __init__(self, survey: Survey, k: int, center: Center) -> None:
        self.k, self.center = k, center
        self.references = [survey.reference]  # the points that each shift searched among
        self.positions = shift_once(survey, k, center)
        self._places = np.arange(len(survey.reference), dtype=np.int32)  # each point's row in `positions`

    def advance(self, n_iter: int) -> None:
        """Shift until there have been `n_iter` shifts in all."""
        while len(self.references) < n_iter:
            last = self.references[-1]
            reference, inverse = DistinctPoints.of(last.space, self.positions, last.counts)
            self.references.append(reference)
            self._places = inverse.take(self._places)
            del inverse, self.positions  # the search is where memory peaks
            self.positions = shift_once(Survey(reference, self.k, shared=False), self.k, self.center)
            if len(reference) > LARGEST_KEPT_INDEX:
                reference.drop_index()

    def ends(self) -> Points:
        """Give where each of the original points is now."""
        return self.positions.take(self._places, axis=0)


class LeanShifts:
    """As `Shifts` to the mean, for large and wide data. All the shifts take turns in one array.

    Each of the later `references` keeps only ids, and averages its points again if new rows need them.
    """

    def __init__(self, survey: Survey, k: int) -> None:
        self.k, self.references = k, [survey.reference]
        self._neighbors = self._search(survey)  # among the last of the references
        self._places = np.arange(len(survey.reference), dtype=np.int32)  # each point's id there
        self._room: Floats | None = None

    def _search(self, survey: Survey) -> Ints:
        neighbors = np.empty((len(survey.points), self.k), np.int32)
        survey.visit(self.k, lambda ids, found: neighbors.__setitem__(ids, found.neighbors), with_distances=False)
        return neighbors

    def _free_room(self) -> Floats:
        if self._room is None:
            self._room = np.empty(self.references[0].points.shape)
        return self._room

    def advance(self, n_iter: int) -> None:
        """Shift until there have been `n_iter` shifts in all."""
        while len(self.references) < n_iter:
            reference = AveragedPoints(self.references[-1], self._neighbors, self._free_room())
            self.references.append(reference)
            self._places = reference.inverse.take(self._places)
            del self._neighbors  # the search is where memory peaks
            self._neighbors = self._search(Survey(reference, self.k, shared=False))

    def ends(self) -> Floats:
        """Give where each of the original points is now."""
        ends, self._room = self._free_room(), None  # the caller keeps it
        average_into(self.references[-1], self._neighbors.take(self._places, axis=0), ends)
        return ends


def is_lean(n_points: int, width: int, k: int) -> bool:
    """Tell whether `LeanShifts` would save much memory."""
    return n_points * width > _MOST_KEPT_VALUES and width >= max(k, _FEWEST_LEAN_COLUMNS)


def start_shifts(survey: Survey, k: int, center: Center) -> Shifts | LeanShifts:
    """Make the first shift."""
    if center == "mean" and is_lean(len(survey.points), survey.points.shape[1], k):
        return LeanShifts(survey, k)
    return Shifts(survey, k, center)


def shift_queries(survey: Survey, references: list[DistinctPoints], k: int, center: Center) -> Points:
    """Shift new points as the fitted ones were: once among each shift's reference points.

    `survey` is the new points' search among the first of the `references`.
    """
    positions = shift_once(survey, k, center)
    for reference in references[1:]:
        positions = shift_once(Survey(reference, k, positions, shared=False), k, center)
    return positions
