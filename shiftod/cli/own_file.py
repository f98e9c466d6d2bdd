"""What the commands that work on a user's file share."""

import argparse
import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from shiftod.cli.reading import add_reading_options, reading_options
from shiftod.errors import InputError, listed

if TYPE_CHECKING:
    from shiftod.analysis.detection import Detection
    from shiftod.analysis.filtering import Shifted
    from shiftod.analysis.preparation import Prepared
    from shiftod.tables.table import Reading, Table
    from shiftod.tables.write import OutputFile


def add_file_options(parser: argparse.ArgumentParser, needs_out: bool) -> None:
    formats = "CSV or other text, a workbook, Parquet, JSON, ARFF, NPY, NPZ or MAT"
    parser.add_argument("file", type=Path, metavar="FILE", help=f"{formats}; - for standard input")
    parser.add_argument("--out", type=Path, required=needs_out, help="CSV, TSV, xlsx, Parquet; - for standard output")
    add = parser.add_argument_group("the method").add_argument
    add("--detector", metavar="NAME", help="default: auto; with -k, mod_plus; for strings, dod")
    add("-k", "--k", type=int, metavar="K", help="how many neighbours (default: a third of the rows, up to 30)")
    add("--iterations", type=int, metavar="N", help="how many shifts (default: 3)")
    add("--threshold", "--contamination", default="auto", metavar="RULE", help="auto, a share, sd, 2t or PyThresh's")
    add("--scale", choices=["robust", "standard", "minmax", "none"], default="robust", help="default: robust")
    add("--jobs", type=int, default=-1, metavar="N", help="cores to use (default: all)")
    add_reading_options(parser)


def open_target(args: argparse.Namespace, suffix: str) -> "OutputFile":
    """Check `--out`. If the table goes to standard output, all else that is printed goes to standard error."""
    from shiftod.tables.write import OutputFile

    target = OutputFile.of(args.out, args.file, suffix)
    if target.stream:
        sys.stdout = sys.stderr  # until `reporting` ends
    return target


def _start_numba() -> None:
    import_module("shiftod.estimators.input.checks").check_numbers([[0.0]])


def _read_while_importing(path: Path, reading: "Reading") -> "Table":
    """The detectors take a second to import, and Numba a while to start. Another core can parse a file meanwhile."""
    from concurrent.futures import ThreadPoolExecutor

    from shiftod.tables import read_table

    for shared in "pandas", "scipy.sparse":  # two threads that import one package can see it half made
        import_module(shared)
    pool = ThreadPoolExecutor(1)
    importing = pool.submit(import_module, "shiftod.analysis.detection")
    try:
        table = read_table(path, reading, strict=True)
        importing.result()
        pool.submit(_start_numba)
    finally:
        pool.shutdown(wait=False)
    return table


def load_file(args: argparse.Namespace, target: "OutputFile | None", n_added: int) -> tuple["Prepared", list[str]]:
    """Read and prepare the file, and print and give what was made of it. `target` must fit `n_added` more columns."""
    from shiftod.cli.terminal import say, stage
    from shiftod.tables import Reading
    from shiftod.tables.features import choose_features
    from shiftod.tables.table import STREAM

    reading = Reading(**reading_options(args))
    with stage(f"Reading {args.file}"):
        table = _read_while_importing(args.file, reading)
        from shiftod.analysis.preparation import prepare
        from shiftod.core.scaling import SCALINGS

        if target:
            target.check(table, n_added)
        features = choose_features(table, reading)
        prepared = prepare(features, args.scale, args.jobs)
    if features.is_text and args.scale not in ("robust", "none"):
        raise InputError("--scale is for numbers, and strings are compared by edit distance. Leave it out.")
    how = "compared by edit distance" if features.is_text else SCALINGS[args.scale]
    source = "standard input" if table.path == STREAM else table.path
    summary = [
        f"Read {len(table):,} rows from {source}" + (f" ({', '.join(table.notes)})." if table.notes else "."),
        f"Used: {listed([column.name for column in features.used])}; {how}.",
    ]
    by_reason = defaultdict(list)
    for name, reason in features.left_out.items():
        by_reason[reason].append(name)
    summary += [f"Left out: {listed(names)} ({reason})." for reason, names in by_reason.items()]
    if gappy := int(features.gaps().any(axis=1).sum()) - features.n_totals:
        summary.append(f"Rows with empty cells: {gappy:,}. They are kept, and judged on the cells that they have.")
    for line in summary:
        say(line)
    return prepared, summary


def find_outliers(args: argparse.Namespace, prepared: "Prepared") -> tuple["Detection", str]:
    """Detect as the options say, and print and give a line about it."""
    from shiftod.analysis.detection import detect, parse_threshold
    from shiftod.cli.terminal import say, stage

    threshold = parse_threshold(args.threshold)
    with stage("Scoring"):
        found = detect(prepared, args.detector, args.k, args.iterations, threshold, args.jobs, getattr(args, "top", 0))
    count = int(found.is_outlier.sum())
    line = (
        f"{found.method} flags {count:,} of {len(found.scores):,} rows ({count / len(found.scores):.2%}): "
        f"those above {found.threshold:.4g}, by the threshold {args.threshold}."
    )
    say(line)
    return found, line


def shift_rows(args: argparse.Namespace, prepared: "Prepared", center: str | None) -> "Shifted":
    """Shift as the options say, and print a line about it."""
    from shiftod.analysis.filtering import shift_table
    from shiftod.cli.terminal import say, stage

    with stage("Shifting"):
        shifted = shift_table(prepared, args.k, args.iterations, center, args.jobs)
    how = shifted.shifter
    say(f"Shifted every row {how.n_iter} times to the {how.center} of its {how.n_neighbors_} neighbours.")
    if prepared.features.is_text:
        pairs = shifted.changed_strings()
        changes = listed([f'"{before}" to "{after}"' for (before, after), _ in pairs.most_common()])
        say(f"Changed {pairs.total():,} of {len(prepared.X):,} cells" + (f": {changes}." if pairs else "."))
    return shifted
