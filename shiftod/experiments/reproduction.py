"""Run named experiments, and write each one's tables and figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from shiftod.estimators.checks import check_threads
from shiftod.experiments.backends import run_locally
from shiftod.experiments.exports import write_csv
from shiftod.experiments.runner import Plan, run_plan
from shiftod.experiments.store import Store
from shiftod.experiments.study import ConfigFolders, Study, load_study
from shiftod.experiments.tables import finished, lay_out


@dataclass(frozen=True)
class Reproduction:
    """A finished experiment: its cells, its tables' lines, and the files written."""

    study: Study
    results: pd.DataFrame
    lines: pd.DataFrame
    files: list[Path]


def reproduce_each(
    names: list[str], settings: dict[str, Any], out: Path, config_dir: Path | None, n_jobs: int
) -> Iterator[Reproduction]:
    """Check every experiment first, and then run one after another."""
    folders = ConfigFolders(config_dir)
    backend = partial(run_locally, threads=check_threads(n_jobs))
    plans = [Plan(load_study(name, settings, folders), folders) for name in names]
    store = Store(out)
    while plans:
        plan = plans.pop(0)  # so that its data is freed
        study, results = plan.study, run_plan(plan, store, backend)
        lines, files = lay_out(study, results), [out / f"{study.name}.csv"]
        write_csv(lines, files[0])
        for name in study.figures:
            from shiftod.experiments.figures import draw

            files += filter(None, [draw(name, finished(results), out / name)])
        yield Reproduction(study, results, lines, files)
