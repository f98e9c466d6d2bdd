"""What a distance has to provide, so that shifting and scoring are written once for all."""

from collections.abc import Callable
from typing import Protocol

from shiftod.core.arrays import Floats, Graph, Ints, Points

Visitor = Callable[[Ints, Graph], None]


class Index(Protocol):
    """Distinct points in order of value, ready to be searched."""

    def search(self, k: int, visit: Visitor, queries: Points | None = None) -> None:
        """Call `visit(rows, found)` on blocks of queries, in any order and from several threads.

        `found` has each query's k nearest points, with ties in order of id. Without `queries`,
        the points search for each other, and none finds itself.
        """


class Space(Protocol):
    """A distance, and the form that points take under it."""

    threads: int
    unit: float  # a distance between points, times this, is in the user's units

    def collapse(self, points: Points) -> tuple[Points, Ints, Ints]:
        """Give the distinct points in order of value, each point's place among them, and their counts."""

    def index(self, points: Points) -> Index:
        """Prepare distinct points for searching."""

    def distances(self, left: Points, right: Points) -> Floats:
        """Measure from each point of `left` to the same line of `right`."""

    def totals(self, points: Points, members: Ints, weights: Ints) -> Floats:
        """For each line of ids, sum every member's distances to the others, times their weights.

        A line's unused places come last, and have weight 0.
        """


class MeanSpace(Space, Protocol):
    """A space in which points can be averaged."""

    def means(self, points: Floats, neighbors: Ints, means: Floats, lines: Ints) -> None:
        """Average the points in each line of ids, into `means[lines]`."""
