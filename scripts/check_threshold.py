"""Measure contamination="auto" on noisy and on clean data, and write results/threshold.md.

usage: python -m scripts.check_threshold
"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from shiftod.datasets import load
from shiftod.datasets.catalogue import groups
from shiftod.detectors.registry import spec_of
from shiftod.experiments.report.exports import as_markdown
from shiftod.files import write_text

SEED = 21  # the rule's constants were chosen on other draws


def main() -> None:
    noisy = [load(name).with_outliers(percent, SEED) for name in groups()["sipu"] for percent in (1, 2, 4, 8, 16)]
    rng, clean = np.random.default_rng(SEED), []
    for size in product((300, 2000, 10_000), (2, 3, 5, 10, 50)):
        for X in rng.normal(size=size), 4 * rng.random(size):
            clean += [X, X.round(1), (2 * X).round(), X.round()]
    rows = {}
    for name in "auto", "mod", "dod", "mod_plus", "dod_plus", "knn", "lof", "odin", "nc", "abod":
        kind = spec_of(name).target.kind
        f1 = np.mean([f1_score(data.is_outlier, kind().fit_predict(data.X)) for data in noisy])
        flagged = np.array([kind().fit_predict(X).mean() for X in clean])
        rows[name] = [f"{f1:.3f}", f"{flagged.mean():.3%}", f"{flagged.max():.2%}"]
    table = pd.DataFrame.from_dict(rows, "index", columns=["Mean F1, noisy", "Flagged, clean: mean", "At worst"])
    text = (
        '# The "auto" threshold\n\nWritten by `python -m scripts.check_threshold`. Noisy: the ten SIPU sets with '
        f"1, 2, 4, 8 and 16% uniform outliers. Clean: {len(clean)} Gaussian and uniform sets of 300 to 10,000 rows "
        f"and 2 to 50 columns, three quarters of them rounded.\n\n{as_markdown(table)}"
    )
    print(text)
    write_text(Path("results/threshold.md"), text)


if __name__ == "__main__":
    main()
