"""What the commands that run studies share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_FOLDER = Path("shiftod-results")


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=DEFAULT_FOLDER, metavar="DIR", help="default: %(default)s")
    parser.add_argument("--config-dir", type=Path, metavar="DIR", help="your own detector/, dataset/ and experiment/")
    parser.add_argument("--jobs", type=int, default=-1, metavar="N", help="cores to use (default: all)")


def show_study(title: str, lines: "pd.DataFrame", results: "pd.DataFrame") -> None:
    """Print a study's tables and footnotes."""
    from shiftod.cli.terminal import say, show_table
    from shiftod.experiments.tables import footnotes, grids

    say()
    say(title)
    tables = grids(lines)
    for grid in tables:
        text = grid.text()
        show_table([grid.name if len(tables) > 1 else "", *text.columns], text.itertuples(), numeric=True)
    if lines["published"].notna().any():
        say("Ours, with the published value in brackets.")
    for note in footnotes(results):
        say(note)
