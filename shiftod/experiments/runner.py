"""Run a study: find what is missing from the store, compute it, and keep it."""

import hashlib
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import pandas as pd

from shiftod.core.background import in_background
from shiftod.core.progress import progress
from shiftod.datasets import Dataset
from shiftod.datasets.scaling import SCALINGS
from shiftod.errors import DownloadError, NotApplicableError, unknown
from shiftod.experiments.backends import Backend
from shiftod.experiments.evaluation import Emit, Job, Outcome, outcome_of
from shiftod.experiments.grid import Cell, Variant, expand
from shiftod.experiments.layouts import LAYOUTS
from shiftod.experiments.provenance import code_version
from shiftod.experiments.sources import find_sources
from shiftod.experiments.store import Store
from shiftod.experiments.study import ConfigFolders, Study

log = logging.getLogger(__name__)


class Plan:
    """A study spelled out. Making one checks every name, and loads and writes nothing."""

    def __init__(self, study: Study, folders: ConfigFolders) -> None:
        for kind, name, known in ("scale", study.scale or "none", SCALINGS), ("layout", study.layout, LAYOUTS):
            if name not in known:
                raise unknown(kind, name, known)
        self.study = study
        self.sources = find_sources(study, folders)
        self.cells: dict[Variant, dict[str, Cell]] = defaultdict(dict)
        for cell in expand(study, list(self.sources), folders):
            self.cells[cell.variant][cell.identity()] = cell
        kinds = {cell.recipe.kind for cells in self.cells.values() for cell in cells.values()}
        self._code = {kind: code_version(kind) for kind in kinds}
        self._load = lru_cache(maxsize=None)(self._load_source)

    def __len__(self) -> int:
        return sum(map(len, self.cells.values()))

    def load_all(self) -> None:
        """Read every data set, so that a bad one stops the study before any work is done."""
        for variant in self.cells:
            self._base(variant)

    def _load_source(self, name: str, seed: int) -> Dataset | None:
        try:
            data = self.sources[name].load(seed)
        except DownloadError:
            if self.study.skip_missing:
                return None
            raise
        return data if self.study.scale is None else replace(data, scaling=self.study.scale)

    def _base(self, variant: Variant) -> Dataset | None:
        return self._load(variant.dataset, variant.seed if self.sources[variant.dataset].seeded else 0)

    def data(self, variant: Variant) -> Dataset:
        """The rows that a variant's cells run on."""
        if (data := self._base(variant)) is None:
            raise NotApplicableError("The data is not in SHIFTOD_DATA, and could not be downloaded.")
        data = data if variant.rows is None else data.sample(variant.rows, variant.seed)
        return data if variant.outliers is None else data.with_outliers(variant.outliers, variant.seed)

    def keys(self, variant: Variant, data_digest: str) -> dict[str, str]:
        """Each cell's key, by identity: a checksum of its data, parameters, seed and code."""
        return {
            identity: hashlib.sha256(f"{data_digest}{identity}{self._code[cell.recipe.kind]}".encode()).hexdigest()[:32]
            for identity, cell in self.cells[variant].items()
        }


def _missing_jobs(plan: Plan, store: Store, emit: Emit) -> Iterator[Job]:
    announced, done = "", 0
    for variant, cells in plan.cells.items():
        data: Dataset | NotApplicableError
        try:
            data = plan.data(variant)
        except NotApplicableError as error:
            data = error
        digest = data.digest() if isinstance(data, Dataset) else ""
        keys = plan.keys(variant, digest)
        stored = store.assign(plan.study.name, json.dumps(variant), digest, keys)
        missing = {key: cells[identity] for identity, key in keys.items() if key not in stored}
        for key in keys.values():
            if key in stored:
                emit(Outcome(key, "stored", {}))
            elif not isinstance(data, Dataset):
                emit(outcome_of(key, data))
        if missing and isinstance(data, Dataset):
            if announced != variant.dataset:
                announced = variant.dataset
                about = f"{len(data.X):,} rows, {SCALINGS[data.scaling]}"
                log.info("%s: %d of %d cells done; now %s (%s)", plan.study.name, done, len(plan), announced, about)
            yield Job(data, missing)
        done += len(cells)


def run_plan(plan: Plan, store: Store, backend: Backend, extends: bool = False) -> pd.DataFrame:
    """Give a row for each cell. With `extends`, the store keeps the study's earlier cells listed too."""
    listed = [(identity, json.dumps(variant)) for variant, cells in plan.cells.items() for identity in cells]
    run = store.begin(plan.study, listed, extends)
    tally: Counter[str] = Counter()
    with progress(plan.study.name, len(plan)) as report:

        def keep(outcomes: list[Outcome]) -> None:
            if new := [outcome for outcome in outcomes if outcome.status != "stored"]:
                store.record(run, new)
            tally.update(outcome.status for outcome in outcomes)
            report(tally.total())

        in_background(lambda emit: backend(_missing_jobs(plan, store, emit), emit), keep)
    counts = [tally[status] for status in ("ok", "stored", "skipped", "failed")]
    if len(plan):
        log.info("%s: %d computed, %d already stored, %d skipped, %d failed", plan.study.name, *counts)
    return store.results(plan.study.name, {identity for identity, _ in listed})
