"""Clean a file: shift every row towards its neighbours, or with --remove drop the outliers.

Values stay in the file's own units, and the columns that were left out stay as they were.
"""

import argparse

from shiftod.cli.own_file import add_file_options, find_outliers, load_file, open_target, shift_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser, needs_out=True)
    way = parser.add_mutually_exclusive_group()
    way.add_argument("--remove", action="store_true", help="drop the outliers, and change no cell")
    way.add_argument(
        "--center", choices=["mean", "medoid"], help="where rows shift to (default: mean; for strings, medoid)"
    )


def run(args: argparse.Namespace) -> None:

    from shiftod.cli.terminal import say, stage
    from shiftod.errors import InputError

    if not args.remove and (args.detector or args.threshold != "auto"):
        raise InputError("--detector and --threshold choose rows to drop, so they need --remove.")
    out = open_target(args, "filtered")
    prepared, _ = load_file(args, out, 0)
    features, kept = prepared.features, None
    if args.remove:
        kept = ~find_outliers(args, prepared)[0].is_outlier
    else:
        shift_rows(args, prepared, args.center).overwrite_table()
    with stage("Writing"):
        out.write(features, {}, kept)
    say(f"Saved {out}")
