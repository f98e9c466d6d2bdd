"""Points that have no coordinates, and so are ids into a pool of strings or of distances."""

from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import numpy as np

from shiftod.core.arrays import Ints

Pool = TypeVar("Pool")


@dataclass(frozen=True)
class Pooled(Generic[Pool]):
    """Indexes like an array of points. A pool is distinct and in order of value, so ids order the points."""

    pool: Pool
    ids: Ints

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, lines: Any) -> Self:
        return type(self)(self.pool, self.ids[lines])

    def take(self, lines: Ints, axis: int = 0) -> Self:
        return self[lines]


@dataclass
class PooledSpace:
    """What the spaces of pooled points share. They have medoids, but no means."""

    threads: int
    unit: float = 1.0

    def collapse(self, points: Pooled[Pool]) -> tuple[Pooled[Pool], Ints, Ints]:
        ids, inverse, counts = np.unique(points.ids, return_inverse=True, return_counts=True)
        return Pooled(points.pool, ids), inverse.astype(np.int32), counts
