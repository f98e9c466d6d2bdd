"""What a metric has to provide, so that shifting and scoring are written once for all metrics.

A *space* is a metric together with the form that points take under it. It builds an *index*, which finds
neighbours and hands them to a *visitor* in blocks, so that the whole graph need never be in memory.
"""

from collections.abc import Callable
from typing import ClassVar, Protocol

from shiftod.core.arrays import Floats, Graph, Ints, Points

Visitor = Callable[[Ints, Graph], None]


class Index(Protocol):
    """Distinct points in order of value, ready to be searched."""

    def search(self, k: int, visit: Visitor, queries: Points | None = None, with_distances: bool = True) -> None:
        """Call `visit(rows, found)` on blocks of queries, in any order and from several threads.

        `rows` are the queries' row numbers, and `found` has their k nearest points, with ties in order of id.
        Without `queries`, the points search for each other, and none finds itself. Without `with_distances`, the
        distances may be left unwritten.
        """


class Space(Protocol):
    """A metric, and the form that points take under it."""

    threads: int
    unit: float  # a distance between points, times this, is in the user's units
    shares_distances: ClassVar[bool]  # whether a call measures each pair once, and so should have many queries

    def collapse(self, points: Points) -> tuple[Points, Ints, Ints]:
        """Give the distinct points in order of value, the id of each given point among them, and their counts."""

    def index(self, points: Points) -> Index:
        """Prepare distinct points for searching."""

    def distances(self, left: Points, right: Points) -> Floats:
        """Measure from each point of `left` to the point at the same place in `right`."""

    def distance_sums(self, points: Points, members: Ints, weights: Ints) -> Floats:
        """For each row of ids in `members`, sum every member's distances to the others, times their weights.

        Both arrays and the result have the shape (n_queries, k). Unused places come last, and have weight 0.
        """

    def distances_among(self, points: Points, members: Ints) -> Floats:
        """For each row of ids in `members`, measure from every member to every other: (n_queries, k, k)."""


class MeanSpace(Space, Protocol):
    """A space in which points can be averaged."""

    def means(self, points: Floats, neighbors: Ints, means: Floats, rows: Ints) -> None:
        """Average the points in each row of `neighbors`, into `means[rows]`."""

    def means_in_place(self, points: Floats, neighbors: Ints, means: Floats) -> None:
        """As `means` for all rows in order, where `means` may be the memory of the `points`."""
