"""What the tests of studies share."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from textwrap import dedent

import numpy as np
import pandas as pd
from samples import sample

FLAKY = """
import os, time
import numpy as np

class Flaky:
    def __init__(self, power=1, pause=0):
        self.power, self.pause = power, pause

    def fit(self, X):
        time.sleep(self.pause)
        if self.power == 3 and os.path.exists("broken"):
            raise RuntimeError("out of luck")
        self.decision_scores_ = (np.abs(X) ** self.power).sum(axis=1)
"""


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(dedent(text))


def results(folder="shiftod-results"):
    return pd.read_csv(f"{folder}/results.csv").drop(columns=["time", "shared_time"])


def labelled(seed=0):
    X, y = sample("gaussian", 80, 3, seed), np.arange(80) < 8
    X[y] *= 2
    return pd.DataFrame(X, columns=list("abc")).assign(outlier=y.astype(int))


def start(*words, **options):
    # A shell's background job, and so a test run in one, would pass on that Ctrl-C is ignored.
    code = "import signal, shiftod.cli; signal.signal(signal.SIGINT, signal.default_int_handler); shiftod.cli.main()"
    command = [sys.executable, "-c", code, *words]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)


def wait_for_results(folder, process):
    while process.poll() is None:
        try:
            with closing(sqlite3.connect(f"file:{folder}/results.db?mode=ro", uri=True)) as database:
                if database.execute("SELECT count(*) FROM results").fetchone()[0]:
                    return
        except sqlite3.OperationalError:
            pass
        time.sleep(0.01)
