"""The result store: one SQLite file in a study's folder. docs/sweeps.md describes the format."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from shiftod.errors import InputError
from shiftod.experiments.evaluation import Outcome
from shiftod.experiments.provenance import library_versions, machine
from shiftod.experiments.study import Study

FORMAT_VERSION = 1
COLUMNS = [
    *("dataset", "detector", "k", "iterations", "outliers", "seed"),
    *("auc", "average_precision", "precision_at_n", "time", "status", "shared_time", "note"),
]
_SCHEMA = [
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, study TEXT, started TEXT, config TEXT, versions TEXT, machine TEXT)",
    "CREATE TABLE results (key TEXT PRIMARY KEY, run INTEGER, metrics TEXT, curves BLOB)",
    "CREATE TABLE cells (study TEXT, identity TEXT, variant TEXT, data TEXT, key TEXT, status TEXT, note TEXT,"
    " PRIMARY KEY (study, identity))",
    "CREATE INDEX cells_by_key ON cells (key)",
    "CREATE INDEX cells_by_variant ON cells (variant)",
]


class Store:
    """Each method is one transaction, so a kill or a second run never leaves half of anything."""

    def __init__(self, folder: Path, create: bool = True) -> None:
        self.path = folder / "results.db"
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        elif not self.path.is_file():
            raise InputError(f"{folder} holds no results. Name the folder that a sweep or reproduction wrote.")
        with self._transaction(create) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise InputError(f"{self.path} has format {version}, from a newer shiftod. Upgrade to read it.")
            if version == 0:
                for statement in [*_SCHEMA, f"PRAGMA user_version = {FORMAT_VERSION}"]:
                    database.execute(statement)

    @contextmanager
    def _transaction(self, writes: bool = True) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=120, isolation_level=None)) as database:
                database.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield database
                database.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"Cannot use {self.path}: {error}. Whatever it held is kept. Mend the cause, or choose another --out."
            ) from None

    def begin(self, study: Study, cells: Iterable[tuple[str, str]], extends: bool) -> int:
        """Record a run, and its cells' identities and variants. These join the study's earlier ones if `extends`."""
        started = datetime.now(UTC).isoformat(timespec="seconds")
        facts = [json.dumps(part, default=repr) for part in (asdict(study), library_versions(), machine())]
        with self._transaction() as database:
            if not extends:
                database.execute("DELETE FROM cells WHERE study = ?", [study.name])
            database.executemany(
                "INSERT OR IGNORE INTO cells (study, identity, variant, status) VALUES (?, ?, ?, 'pending')",
                [(study.name, *cell) for cell in cells],
            )
            run = database.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?)", [study.name, started, *facts])
            return int(run.lastrowid or 0)

    def assign(self, study: str, variant: str, data: str, keys: dict[str, str]) -> set[str]:
        """Give a variant's cells their keys, by identity, and tell which keys have a result already."""
        with self._transaction() as database:
            if data:  # other cells of this study that ran on other rows under the same name are outdated
                database.execute(
                    "UPDATE cells SET key = NULL, status = 'stale', note = 'The data has changed.'"
                    " WHERE variant = ? AND study = ? AND data NOT IN (?, '')",
                    [variant, study, data],
                )
            database.executemany(
                "UPDATE cells SET data = ?, key = ?, status = 'pending', note = NULL WHERE study = ? AND identity = ?",
                [(data, key, study, identity) for identity, key in keys.items()],
            )
            known = "SELECT key FROM cells JOIN results USING (key) WHERE variant = ? AND study = ?"
            return {key for (key,) in database.execute(known, [variant, study])}

    def record(self, run: int, outcomes: list[Outcome]) -> None:
        """Keep results. Of a failure or a skip only the note is kept, so it is tried again."""
        with self._transaction() as database:
            for key, status, values in outcomes:
                if status == "ok":
                    metrics = json.dumps({name: value for name, value in values.items() if name != "curves"})
                    row = [key, run, metrics, values.get("curves")]
                    database.execute("INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?)", row)
                else:
                    database.execute(
                        "UPDATE cells SET status = ?, note = ? WHERE key = ?", [status, values["note"], key]
                    )

    def runs(self) -> list[dict[str, Any]]:
        """Every run, oldest first, with its `study`, `started`, `config`, `versions` and `machine`."""
        with self._transaction(writes=False) as database:
            rows = database.execute("SELECT study, started, config, versions, machine FROM runs ORDER BY id").fetchall()
        names = ("study", "started", "config", "versions", "machine")
        return [dict(zip(names, [*row[:2], *map(json.loads, row[2:])], strict=True)) for row in rows]

    def results(self, study: str, only: set[str] | None = None) -> pd.DataFrame:
        """A row for each of a study's cells, or for `only` some identities, in the order first asked for."""
        with self._transaction(writes=False) as database:
            return _table(database, study, only)

    def export(self, study: str, write: Callable[[pd.DataFrame], None]) -> None:
        """Write a study's rows with the store locked, so that a second run cannot put older ones over them."""
        with self._transaction() as database:
            write(_table(database, study, None))


def _table(database: sqlite3.Connection, study: str, only: set[str] | None) -> pd.DataFrame:
    query = (
        "SELECT identity, status, note, metrics, curves FROM cells LEFT JOIN results USING (key)"
        " WHERE study = ? ORDER BY cells.rowid"
    )
    table = pd.DataFrame(_row(*row) for row in database.execute(query, [study]) if only is None or row[0] in only)
    others = sorted(name for name in table if name not in COLUMNS and table[name].notna().any())
    table = table.reindex(columns=[*COLUMNS, *others])
    for name in "k", "iterations", "n_rows", "n_outliers", "rows":
        if name in table:
            table[name] = pd.to_numeric(table[name], errors="coerce").round().astype("Int64")
    return table.astype({"outliers": float})


def _row(identity: str, status: str, note: str | None, metrics: str | None, curves: bytes | None) -> dict[str, Any]:
    cell = json.loads(identity)
    del cell["task"]
    params = cell.pop("params")
    cell |= cell.pop("options") | {"params": " ".join(f"{key}={value}" for key, value in params.items()) or None}
    if metrics is None:
        return cell | {"status": status, "note": note}
    return cell | json.loads(metrics) | {"status": "ok", "curves": curves}
