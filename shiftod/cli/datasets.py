"""List the named data sets, with their credits."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE", help="also write the list as CSV")


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from shiftod.cli.terminal import say, show_table
    from shiftod.datasets import CATALOGUE
    from shiftod.datasets.downloads import find
    from shiftod.experiments.report.exports import write_csv

    rows = [
        (name, entry.group, entry.about, "yes" if all(map(find, entry.files)) else "no", entry.credit)
        for name, entry in CATALOGUE.items()
    ]
    header = ["name", "group", "contents", "here", "credit"]
    show_table(header, rows)
    say("A set that is not here is downloaded on first use. The labels are the publishers': please cite them.")
    if args.out:
        write_csv(pd.DataFrame(rows, columns=header), args.out / "datasets.csv" if args.out.is_dir() else args.out)
