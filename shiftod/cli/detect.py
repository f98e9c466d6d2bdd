"""Find the odd rows of a file, and say why they are odd.

OUT has every row and cell of FILE, plus outlier_score, outlier_rank, is_outlier and outlier_reason.

examples:
  shiftod detect sales.csv --out scored.csv --report
  shiftod detect customers.xlsx --text City --threshold 1%
"""

import argparse
from pathlib import Path

from shiftod.cli.own_file import add_file_options, find_outliers, load_file, open_target


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser, needs_out=False)
    parser.add_argument("--top", type=int, default=10, metavar="N", help="how many rows to print (default: 10)")
    parser.add_argument(
        "--report", nargs="?", const="", metavar="PAGE", help="also write an HTML page, by default beside OUT"
    )


def _page_path(args: argparse.Namespace, out: Path | None) -> Path:
    from shiftod.errors import InputError
    from shiftod.tables.table import STREAM
    from shiftod.tables.write import check_target

    stem = "input" if args.file == STREAM else args.file.stem
    path = Path(args.report or (out.with_suffix(".html") if out and out != STREAM else f"{stem}-outliers.html"))
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report takes a name that ends in .html, not {path}.")
    check_target(path, args.file)
    return path


def run(args: argparse.Namespace) -> None:
    from shiftod.cli.terminal import say, show_table, stage
    from shiftod.tables.columns import ADDED_COLUMNS

    out = open_target(args, "scored") if args.out else None
    page = None if args.report is None else _page_path(args, out.path if out else None)
    prepared, summary = load_file(args, out, len(ADDED_COLUMNS))
    found, verdict = find_outliers(args, prepared)
    summary.append(verdict)
    features = prepared.features
    if features.is_outlier is not None:
        from shiftod.detectors.accuracy import ranking_metrics

        metrics = ranking_metrics(found.scores, features.is_outlier)
        summary.append(
            metrics.get("note") or "AUC {auc:.3f}, average precision {average_precision:.3f}.".format(**metrics)
        )
        say(summary[-1])
    with stage("Writing"):
        if page:  # first, as a table's reader on a pipe may leave early
            from shiftod.analysis.page import write_detection_page

            write_detection_page(prepared, found, summary, page)
        if out:
            values = [found.scores, found.ranks, found.is_outlier.astype(int), found.reasons]
            out.write(features, dict(zip(ADDED_COLUMNS, values, strict=True)))
    rows = []
    for row in found.top(args.top):
        reason = f'"{features.X[row] or "":.60}" {found.reasons[row]:.200}' if features.is_text else found.reasons[row]
        verdict = "yes" if found.is_outlier[row] else "no"
        rows.append([found.ranks[row], features.table.line(row), f"{found.scores[row]:.4g}", verdict, reason])
    say()
    show_table(["rank", "where", "score", "outlier", "reason"], rows)
    saved = [str(path) for path in (out, page) if path]
    say(
        f"Saved {' and '.join(saved)}"
        if saved
        else "Nothing was written. Pass --out FILE to save every row with its score."
    )
