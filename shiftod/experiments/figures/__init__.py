"""Figures. Each is a function of a study's finished cells, listed under its name in `FIGURES`."""

from functools import partial
from pathlib import Path

import pandas as pd

from shiftod.errors import unknown
from shiftod.experiments.figures import comparisons, paper_clusters, paper_shifts, sweeps
from shiftod.experiments.figures.style import Drawing, save

SWEEP_FIGURES: dict[str, Drawing] = {
    "auc_over_k": partial(sweeps.metric_over, axis="k"),
    "auc_over_iterations": partial(sweeps.metric_over, axis="iterations"),
    "auc_over_outliers": partial(sweeps.metric_over, axis="outliers"),
    "heat_map": comparisons.methods_by_dataset,
    "heat_map_over_k": comparisons.k_by_setting,
    "roc_curves": partial(sweeps.curves, kind="roc"),
    "precision_recall_curves": partial(sweeps.curves, kind="precision"),
    "time_over_size": sweeps.time_over_size,
    "critical_difference": comparisons.critical_difference,
}
FIGURES: dict[str, Drawing] = SWEEP_FIGURES | {
    "fig2": paper_clusters.clusters_after_shifts,
    "fig3": paper_clusters.score_landscape,
    "fig5": paper_clusters.orc_against_shifting,
    "fig6": paper_shifts.two_scores,
    "fig7": paper_shifts.extended_reference_set,
    "fig8": paper_shifts.plain_against_plus,
    "fig9": paper_shifts.a_small_shift_among_large_ones,
    "fig10": paper_shifts.shifted_words,
    "fig11": paper_clusters.planar_sets,
    "fig12": paper_clusters.added_outliers,
    "fig13": sweeps.iterations_needed,
    "fig14": SWEEP_FIGURES["auc_over_k"],
}


def draw(name: str, results: pd.DataFrame, stem: Path) -> Path | None:
    """Save a figure in every format, and give the PNG's path. None if the results have nothing for it."""
    if name not in FIGURES:
        raise unknown("figure", name, FIGURES)
    return save(lambda: FIGURES[name](results), stem)
