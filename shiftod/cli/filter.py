"""Clean a file: shift every row towards its neighbours, or with --remove drop the outliers.

Values stay in the file's own units, and the columns that were left out stay as they were.
"""

import argparse

from shiftod.cli.own_file import add_file_options, find_outliers, load_file, shift_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_options(parser, needs_out=True)
    way = parser.add_mutually_exclusive_group()
    way.add_argument("--remove", action="store_true", help="drop the outliers, and change no cell")
    way.add_argument(
        "--center", choices=["mean", "medoid"], help="where rows shift to (default: mean; for strings, medoid)"
    )


def run(args: argparse.Namespace) -> None:
    import numpy as np
    import pyarrow as pa

    from shiftod.analysis.writing import table_target, write_table
    from shiftod.cli.terminal import say
    from shiftod.errors import InputError

    if not args.remove and (args.detector or args.threshold != "auto"):
        raise InputError("--detector and --threshold choose rows to drop, so they need --remove.")
    out = table_target(args.out, args.file, "filtered")
    prepared, _ = load_file(args)
    features, kept = prepared.features, None
    if args.remove:
        kept = ~find_outliers(args, prepared)[0].is_outlier
    else:
        shifted = prepared.in_user_units(shift_rows(args, prepared, args.center))
        if not features.is_text:  # undoing the scaling leaves noise in the last digits
            places = 13 - np.ceil(np.log10(np.abs(shifted).max(axis=0) + 1e-280)).astype(int)
            shifted = np.column_stack([values.round(place) for values, place in zip(shifted.T, places, strict=True)])
        columns = prepared.spread(shifted.reshape(len(shifted), -1), None).T
        for column, values, gaps in zip(features.used, columns, features.gaps().T, strict=True):
            column.cells, column.typed = pa.array(values, mask=gaps), None
    write_table(features.table, out, {}, kept)
    say(f"Saved {out}")
