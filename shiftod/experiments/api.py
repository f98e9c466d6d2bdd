"""Run sweeps and named experiments, and write their files. The command line and Python both come here."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from shiftod.errors import InputError
from shiftod.estimators.checks import check_threads
from shiftod.experiments.backends import Backend, run_locally, run_on_dask
from shiftod.experiments.exports import write_csv
from shiftod.experiments.runner import Plan, run_plan
from shiftod.experiments.store import Store
from shiftod.experiments.study import ConfigFolders, Study, load_study, parse_overrides
from shiftod.experiments.tables import finished, lay_out

SWEEP = "sweep"


@dataclass(frozen=True)
class Setup:
    """Where and how studies run."""

    out: Path
    config_dir: Path | None = None
    n_jobs: int = -1
    scheduler: str | None = None

    def backend(self) -> Backend:
        if self.scheduler is not None:
            return partial(run_on_dask, address=self.scheduler)
        return partial(run_locally, threads=check_threads(self.n_jobs))


@dataclass(frozen=True)
class Finished:
    """A study that has run: its cells, its tables' lines, and the files written."""

    study: Study
    results: pd.DataFrame
    lines: pd.DataFrame
    files: list[Path] = field(default_factory=list)


def _spare_inputs(plan: Plan, path: Path) -> None:
    if any(source.path == path.resolve() for source in plan.sources.values()):
        raise InputError(f"{path} is an input, and the results would replace it. Choose another --out.")


def plan_sweep(settings: dict[str, Any], setup: Setup) -> Plan:
    """Check a sweep. `experiment` names a config to start from."""
    folders, settings = ConfigFolders(setup.config_dir), dict(settings)
    plan = Plan(load_study(str(settings.pop("experiment", SWEEP)), settings | {"name": SWEEP}, folders), folders)
    if not plan.sources or not plan.study.detector:
        raise InputError("A sweep needs data and detectors, as in dataset=pima detector=mod,lof, or --data FILE.")
    return plan


def run_sweep(plan: Plan, setup: Setup) -> Finished:
    """Add a sweep's cells to the folder. Its results.csv lists them all, even if the run is stopped."""
    backend, path = setup.backend(), setup.out / "results.csv"
    _spare_inputs(plan, path)
    plan.load_all()
    store = Store(setup.out)
    try:
        results = run_plan(plan, store, backend, extends=True)
    finally:
        store.export(SWEEP, partial(write_csv, path=path))
    return Finished(plan.study, results, lay_out(plan.study, results), [path])


def plan_experiments(names: list[str], settings: dict[str, Any], setup: Setup) -> list[Plan]:
    """Check experiments by name. A config that lists `members` stands for those."""
    folders = ConfigFolders(setup.config_dir)
    members = [member for name in names for member in folders.read("experiment", name).get("members", [name])]
    if SWEEP in members:
        raise InputError("sweep is a command of its own: run shiftod sweep.")
    return [Plan(load_study(name, settings, folders), folders) for name in dict.fromkeys(members)]


def run_experiments(plans: list[Plan], setup: Setup) -> Iterator[Finished]:
    """Run one after another, and write each one's tables and figures."""
    backend = setup.backend()
    while plans:
        plan = plans.pop(0)  # so that its data is freed
        _spare_inputs(plan, setup.out / f"{plan.study.name}.csv")
        plan.load_all()
        study, results = plan.study, run_plan(plan, Store(setup.out), backend)
        done = Finished(study, results, lay_out(study, results))
        if study.layout != "none":
            done.files.append(setup.out / f"{study.name}.csv")
            write_csv(done.lines, done.files[0])
        for name in study.figures:
            from shiftod.experiments.figures import draw

            done.files.extend(filter(None, [draw(name, finished(results), setup.out / name)]))
        yield done


def _setup(stack: ExitStack, out: Any, config_dir: Any, n_jobs: int, scheduler: str | None) -> Setup:
    folder = Path(stack.enter_context(TemporaryDirectory()) if out is None else out)
    return Setup(folder, None if config_dir is None else Path(config_dir), n_jobs, scheduler)


def sweep(
    *overrides: str,
    out: str | Path | None = None,
    config_dir: str | Path | None = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """As `shiftod sweep`, with a row for each cell. Without `out`, nothing is kept.

    Settings are Hydra overrides, or keywords. A detector may be given as a class, and a data set as a path.

    >>> sweep("k=5,10", dataset="wine", detector=["mod", "lof"])[["detector", "k", "status"]].values.tolist()
    [['mod', 5, 'ok'], ['mod', 10, 'ok'], ['lof', 5, 'ok'], ['lof', 10, 'ok']]
    """
    with ExitStack() as stack:
        setup = _setup(stack, out, config_dir, n_jobs, scheduler)
        results = run_sweep(plan_sweep(parse_overrides(overrides) | settings, setup), setup).results
    return results.drop(columns="curves", errors="ignore")


def reproduce(
    name: str,
    *overrides: str,
    out: str | Path | None = None,
    config_dir: str | Path | None = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """As `shiftod reproduce`, with the columns table, row, column, ours and published."""
    with ExitStack() as stack:
        setup = _setup(stack, out, config_dir, n_jobs, scheduler)
        plans = plan_experiments([name], parse_overrides(overrides) | settings, setup)
        return pd.concat([done.lines for done in run_experiments(plans, setup)], ignore_index=True)


def load_results(folder: str | Path, study: str = SWEEP) -> pd.DataFrame:
    """The stored cells of a folder's sweep, or of an experiment by its name."""
    return Store(Path(folder), create=False).results(study).drop(columns="curves", errors="ignore")
