"""Time shiftod beside its peers, and write the ratios to results/benchmark.csv and .md.

usage: python -m scripts.benchmark [PATTERN] [--avx2] [--out DIR]

PATTERN picks rows by job and input, as a regular expression. The other rows are kept.
--avx2 holds us and the peers to AVX2, and writes benchmark-avx2.csv and .md, of the rows with a target for it.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from scripts.benchmark import (
    auto_shift,
    campos,
    cells,
    clusterers,
    detectors,
    distances,
    embeddings,
    new_rows,
    processes,
    reruns,
    studies,
)
from scripts.benchmark.harness import measure
from scripts.benchmark.instructions import hold_to_avx2, use_widest, vector_target
from shiftod.experiments.run.provenance import library_versions, machine
from shiftod.files import write_text

SUITES = [auto_shift, campos, cells, clusterers, detectors, distances, embeddings, new_rows, processes, reruns, studies]


def as_markdown(table: pd.DataFrame, avx2: bool) -> str:
    command = "python -m scripts.benchmark" + " --avx2" * avx2
    vectors = {"vectors": vector_target() + ", for the peers too" * avx2}
    lines = [
        "# Benchmark" + " on AVX2" * avx2,
        "",
        f"Written by `{command}`; [docs/benchmarks.md](../docs/benchmarks.md) gives the method.",
        "The ratio is the peer's time over ours, and the worst against its target comes first.",
        "",
        "; ".join(f"{name} {value}" for name, value in (machine() | vectors | library_versions()).items()),
        "",
        "| Job | Input | Ours, s | Peak, MB | Fastest peer | Peer, s | Ratio | Target |",
        "|---|---|--:|--:|---|--:|--:|--:|",
    ]
    for row in table.itertuples():
        ratio = f"**{row.ratio:.2f}** (missed)" if row.ratio < row.target else f"{row.ratio:.2f}"
        target = f"{row.target:.3g}" if pd.notna(row.target) else "none"
        versus = f"{row.peer} | {row.peer_seconds:.3g} | {ratio} | {target}" if pd.notna(row.ratio) else "| | |"
        lines.append(f"| {row.job} | {row.input} | {row.seconds:.3g} | {row.peak_mb:.0f} | {versus} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--avx2", action="store_true")
    parser.add_argument("--out", type=Path, default=Path("results"))
    args = parser.parse_args()
    if args.avx2:
        hold_to_avx2()
    else:
        use_widest()
    path = args.out / ("benchmark-avx2.csv" if args.avx2 else "benchmark.csv")
    cases = {(case.job, case.input): case for suite in SUITES for case in suite.cases()}
    if args.avx2:
        cases = {key: replace(case, target=case.avx2_target) for key, case in cases.items() if case.avx2_target}
    earlier = pd.read_csv(path).to_dict("records") if path.exists() else []
    rows = {key: row for row in earlier if (key := (row["job"], row["input"])) in cases}
    for key, case in cases.items():
        if re.search(args.pattern, " ".join(key)):
            rows[key] = measure(case)
            print(
                *(f"{value:.3g}" if isinstance(value, float) else value for value in rows[key].values()),
                sep=" | ",
                flush=True,
            )
            table = pd.DataFrame(rows.values())
            table = table.loc[(table["ratio"] / table["target"]).sort_values().index]
            write_text(path, table.to_csv(index=False, float_format="%.4g"))
            write_text(path.with_suffix(".md"), as_markdown(table, args.avx2))


if __name__ == "__main__":
    main()
