"""Write a folder's stored results as one HTML page, with figures, and tables as Markdown, LaTeX and CSV."""

import argparse
from pathlib import Path

from shiftod.cli.studies import DEFAULT_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, default=DEFAULT_FOLDER, metavar="DIR", help=f"default: {DEFAULT_FOLDER}"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write here instead of into the folder")
    parser.add_argument("--config-dir", type=Path, metavar="DIR", help="where your own layouts and figures are")


def write(folder: Path, out: Path | None = None, code_folder: Path | None = None) -> None:
    from shiftod.cli.terminal import say, stage
    from shiftod.experiments.report.page import write_report

    with stage("Drawing"):
        page = write_report(folder, out, code_folder)
    say(f"Saved {page}, and tables under {page.with_name('tables')}")


def run(args: argparse.Namespace) -> None:
    write(args.folder, args.out, args.config_dir)
