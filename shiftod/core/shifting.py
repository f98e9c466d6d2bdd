"""Mean shift and medoid shift, for any distance."""

from typing import Any, Literal, cast

import numpy as np

from shiftod.core.arrays import Graph, Ints, Points
from shiftod.core.cloud import Cloud
from shiftod.core.graphs import count_repeats, pick_medoids
from shiftod.core.space import MeanSpace
from shiftod.core.survey import Survey
from shiftod.core.threads import take

Center = Literal["mean", "medoid"]

# New rows reuse each shift's index. Beyond this many points, later ones are built again on demand.
LARGEST_KEPT_INDEX = 2**21


def shift_once(survey: Survey, k: int, center: Center) -> Points:
    """Move each surveyed point to the centre of its k neighbours."""
    space, points = survey.cloud.space, survey.cloud.points
    moved: Any = np.empty(survey.points.shape) if center == "mean" else np.empty(len(survey.points), np.int32)

    def to_means(ids: Ints, found: Graph) -> None:
        cast(MeanSpace, space).means(points, found.neighbors, moved, ids)

    def to_medoids(ids: Ints, found: Graph) -> None:
        members, weights = count_repeats(found.neighbors)
        moved[ids] = pick_medoids(members, weights, space.totals(points, members, weights))

    survey.visit(k, to_means if center == "mean" else to_medoids)
    return moved if center == "mean" else points.take(moved, axis=0)


class Shifts:
    """A cloud's points, shifted again and again. `advance` carries on where it stopped."""

    def __init__(self, survey: Survey, k: int, center: Center) -> None:
        self.k, self.center = k, center
        self.clouds = [survey.cloud]  # what each shift searched
        self.positions = shift_once(survey, k, center)
        self._places = np.arange(len(survey.cloud), dtype=np.int32)  # each point's line in `positions`

    def advance(self, n_iter: int) -> None:
        """Shift until there have been `n_iter` shifts in all."""
        while len(self.clouds) < n_iter:
            last = self.clouds[-1]
            cloud, inverse = Cloud.of(last.space, self.positions, last.counts)
            self.clouds.append(cloud)
            self._places = take(inverse, self._places, cloud.space.threads)
            del inverse, self.positions  # the search is where memory peaks
            self.positions = shift_once(Survey(cloud, self.k, shared=False), self.k, self.center)
            if len(cloud) > LARGEST_KEPT_INDEX:
                cloud.drop_index()

    def ends(self) -> Points:
        """Where each of the first cloud's points is now."""
        return take(self.positions, self._places, self.clouds[0].space.threads)


def follow(survey: Survey, clouds: list[Cloud], k: int, center: Center) -> Points:
    """Shift new points against each cloud in turn. `survey` is theirs in the first."""
    positions = shift_once(survey, k, center)
    for cloud in clouds[1:]:
        positions = shift_once(Survey(cloud, k, positions, shared=False), k, center)
    return positions
