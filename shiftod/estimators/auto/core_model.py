"""AutoShift's model of rows that hold outliers. It trusts only their core, and only wide neighbourhoods in it."""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from shiftod.core.arrays import Floats, Graph, Ints
from shiftod.core.columns.rarity import ColumnValues
from shiftod.core.columns.transforms import NormalScores, View, whitening
from shiftod.core.metrics.vectors import VectorSpace
from shiftod.core.neighbors.distinct import DistinctPoints
from shiftod.core.norms import EUCLIDEAN
from shiftod.core.scaling import Scaler, sorted_columns
from shiftod.core.scores.mean_distance import MOST_REFERENCE_ROWS, as_panels, mean_distances
from shiftod.estimators.auto.terms import LEAST_RARITY_SPREAD, TOLERANCE, Sample, Taming, evenly
from shiftod.estimators.input.checks import auto_k
from shiftod.runtime.threads import run_each, spans

_ISOLATION_K = 10
_ROWS_PER_NEIGHBOR = 8  # up to so many reference rows for each neighbour, measuring them all beats a search
_LEAST_ENDS_SPREAD = 0.1
_FEWEST_ROWS = 512  # in a thread's share


class ViewDesign(NamedTuple):
    """One scaling of the columns, and its part in the score."""

    name: str
    neighbor_share: float  # of the reference rows
    weight: float


class CoreDesign(NamedTuple):
    """The model's constants. docs/autoshift.md says what each does."""

    views: tuple[ViewDesign, ...] = (
        ViewDesign("whitened", 0.3, 0.45),
        ViewDesign("ranks", 0.3, 0.25),
        ViewDesign("asinh", 0.02, 0.3),
    )
    reference_rows: int = 512
    first_share: float = 0.3
    core_share: float = 0.8
    isolation_weight: float = 1
    rarity_weight: float = 0.5
    ends_weight: float = 0.2

    def sample_rows(self, width: int) -> int:
        return 8192


def _searched_means(reference: DistinctPoints, rows: Floats, k: int) -> Floats:
    """As `mean_distances`, by a search."""
    means = np.empty(len(rows))

    def average(places: Ints, found: Graph) -> None:
        left_out = np.where(found.distances[:, 0] < TOLERANCE, 0, found.distances[:, -1])
        means[places] = (found.distances.sum(axis=1) - left_out) / k

    reference.visit(k + 1, average, rows)
    return means


class _ViewScorer:
    """Scores a row by its mean distance to its k nearest reference rows, under one scaling of the columns."""

    def __init__(self, view: View, reference: Floats, k: int, threads: int) -> None:
        self.view, self.k = view, max(1, min(k, len(reference) - 1))
        if len(reference) <= min(_ROWS_PER_NEIGHBOR * self.k, MOST_REFERENCE_ROWS) and len(reference) > self.k:
            self._measure = partial(
                mean_distances, as_panels(view(reference)), k=self.k, tolerance=TOLERANCE, threads=threads
            )
        else:
            points, _ = DistinctPoints.of(VectorSpace(EUCLIDEAN, threads), view(reference))
            self._measure = partial(_searched_means, points, k=self.k)

    def mean_distances(self, rows: Floats) -> Floats:
        """A reference row is not its own neighbour."""
        return self._measure(self.view(rows))


def _measure_each(scorers: list[_ViewScorer], rows: Floats, threads: int) -> Floats:
    """Give the rows' mean distances, with a row of the result for each scorer."""
    means = np.empty((len(scorers), len(rows)))

    def measure(piece: tuple[int, slice]) -> None:
        means[piece] = scorers[piece[0]].mean_distances(rows[piece[1]])

    # Halves, whatever the threads: BLAS may round a row by its place in the block.
    shares = spans(len(rows), max(-(-len(rows) // 2), _FEWEST_ROWS))
    run_each(measure, list(product(range(len(scorers)), shares)), threads)
    return means


class CoreModel:
    """Scores a row by its mean distance to the nearest of the rows that look most ordinary, in several views.

    Fitting scores some of the sample's points. `scored` holds their ids and their scores.
    """

    def __init__(self, sample: Sample, values: ColumnValues, design: CoreDesign, threads: int) -> None:
        self._values, self._design = values, design
        ids = sample.ids[evenly(len(sample.ids), 4 * design.reference_rows)]
        rows, calibration = sample.points[sample.ids], sample.points[ids]
        ordered = sorted_columns(rows)
        standard = Scaler.of_sorted(ordered, "standard")
        views: dict[str, View] = {"ranks": NormalScores.of_sorted(ordered).apply, "asinh": np.arcsinh}

        def fit_scorers(core: Floats, least_share: float) -> Floats:
            """Set up a scorer for each view against the core, and give the calibration rows' mean distances."""
            reference = core[evenly(len(core), design.reference_rows)]
            self._scorers = [
                _ViewScorer(views[name], reference, max(3, int(max(share, least_share) * len(reference))), threads)
                for name, share, _ in design.views
            ]
            means = _measure_each(self._scorers, calibration, threads)
            self._tamings = [Taming.of(in_view) for in_view in means]
            return means

        # A first pass finds the core. Against the core alone, outliers cannot mask each other.
        views["whitened"] = standard.apply  # whitening by all rows would shrink the direction of a group of outliers
        first = self._weigh(fit_scorers(calibration, design.first_share)).round(9)  # or rounding could part a tie
        core = calibration[first <= np.quantile(first, design.core_share)]
        views["whitened"] = whitening(standard, core)
        means = fit_scorers(core, 0)

        reference = sample.points if len(sample.points) > 1 else rows
        self._isolation = _ViewScorer(np.asarray, reference, auto_k(len(sample.points), _ISOLATION_K), threads)
        spacings = self._isolation.mean_distances(calibration)
        self._usual_spacing = float(np.median(spacings))
        rarities, n_ends = self._value_terms(calibration, left_out=True)
        self._rarity, self._ends = Taming.of(rarities, LEAST_RARITY_SPREAD), Taming.of(n_ends, _LEAST_ENDS_SPREAD)
        self.scored = ids, self._add_up(means, spacings, rarities, n_ends)

    def scores(self, rows: Floats, left_out: bool) -> Floats:
        """Score rows in robust units. `left_out` says that they were fitted, and must not see themselves."""
        means = np.array([scorer.mean_distances(rows) for scorer in self._scorers])
        return self._add_up(means, self._isolation.mean_distances(rows), *self._value_terms(rows, left_out))

    def _weigh(self, means: Floats) -> Floats:
        """Turn the mean distances in the views into one term."""
        tamed = [taming.apply(in_view) for taming, in_view in zip(self._tamings, means, strict=True)]
        return np.average(tamed, axis=0, weights=[view.weight for view in self._design.views])

    def _add_up(self, means: Floats, spacings: Floats, rarities: Floats, n_ends: Floats) -> Floats:
        design, scores = self._design, self._weigh(means)
        # The views' few reference rows cannot show a hole between clusters. This term is 0 but for isolated rows.
        scores += design.isolation_weight * np.log(np.maximum(spacings / (2 * self._usual_spacing + TOLERANCE), 1))
        return (
            scores + design.rarity_weight * self._rarity.apply(rarities) + design.ends_weight * self._ends.apply(n_ends)
        )

    def _value_terms(self, rows: Floats, left_out: bool) -> tuple[Floats, Floats]:
        """How rare each row's values are, and how many lie at an end of their column, as a stand-in or a cap does."""
        rarities = self._values.look_up(rows, left_out)[0]
        return np.log(rarities.mean(axis=1)), self._values.are_at_ends(rows).sum(axis=1, dtype=float)
