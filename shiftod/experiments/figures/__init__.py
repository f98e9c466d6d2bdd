"""Figures. Each is a function of a study's finished cells, listed under its name in `FIGURES`."""

from functools import partial
from pathlib import Path

import pandas as pd

from shiftod.errors import unknown
from shiftod.experiments.figures import sweeps
from shiftod.experiments.figures.style import Drawing, save

FIGURES: dict[str, Drawing] = {"auc_over_k": partial(sweeps.metric_over, axis="k")}


def draw(name: str, results: pd.DataFrame, stem: Path) -> Path | None:
    """Save a figure in every format, and give the PNG's path. None if the results have nothing for it."""
    if name not in FIGURES:
        raise unknown("figure", name, FIGURES)
    return save(lambda: FIGURES[name](results), stem)
