"""Mean shift and medoid shift, for any distance."""

from typing import Any, Literal, cast

import numpy as np

from shiftod.core.arrays import Graph, Ints, Points
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.neighbors.graphs import count_repeats, pick_medoids
from shiftod.core.neighbors.space import MeanSpace
from shiftod.core.neighbors.survey import Survey
from shiftod.runtime.threads import take

Center = Literal["mean", "medoid"]

# New rows reuse each shift's index. Beyond this many points, later ones are built again on demand.
LARGEST_KEPT_INDEX = 2**21


def shift_once(survey: Survey, k: int, center: Center) -> Points:
    """Move each surveyed point to the centre of its k neighbours."""
    space, points = survey.reference.space, survey.reference.points
    moved: Any = np.empty(survey.points.shape) if center == "mean" else np.empty(len(survey.points), np.int32)

    def to_means(ids: Ints, found: Graph) -> None:
        cast(MeanSpace, space).means(points, found.neighbors, moved, ids)

    def to_medoids(ids: Ints, found: Graph) -> None:
        members, weights = count_repeats(found.neighbors)
        moved[ids] = pick_medoids(members, weights, space.totals(points, members, weights))

    survey.visit(k, to_means if center == "mean" else to_medoids)
    return moved if center == "mean" else points.take(moved, axis=0)


class Shifts:
    """A reference's points, shifted again and again. `advance` carries on where it stopped."""

    def __init__(self, survey: Survey, k: int, center: Center) -> None:
        self.k, self.center = k, center
        self.references = [survey.reference]  # what each shift searched
        self.positions = shift_once(survey, k, center)
        self._places = np.arange(len(survey.reference), dtype=np.int32)  # each point's line in `positions`

    def advance(self, n_iter: int) -> None:
        """Shift until there have been `n_iter` shifts in all."""
        while len(self.references) < n_iter:
            last = self.references[-1]
            reference, inverse = DistinctPoints.of(last.space, self.positions, last.counts)
            self.references.append(reference)
            self._places = take(inverse, self._places, reference.space.threads)
            del inverse, self.positions  # the search is where memory peaks
            self.positions = shift_once(Survey(reference, self.k, shared=False), self.k, self.center)
            if len(reference) > LARGEST_KEPT_INDEX:
                reference.drop_index()

    def ends(self) -> Points:
        """Where each of the first reference's points is now."""
        return take(self.positions, self._places, self.references[0].space.threads)


def follow(survey: Survey, references: list[DistinctPoints], k: int, center: Center) -> Points:
    """Shift new points against each reference in turn. `survey` is theirs in the first."""
    positions = shift_once(survey, k, center)
    for reference in references[1:]:
        positions = shift_once(Survey(reference, k, positions, shared=False), k, center)
    return positions
