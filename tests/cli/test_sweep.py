import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from samples import sample
from scipy.io import savemat
from sklearn.metrics import roc_auc_score

from shiftod import DODPlus
from shiftod.datasets import load
from shiftod.experiments import load_results, store, sweep
from shiftod.experiments.report import write_report

GRID = [
    "dataset=xor",
    "detector=mod,dod_plus,lof",
    "k=range(3,60,4)",
    "iterations=1,3",
    "outliers=4,64",
    "seed=range(3)",
]
OWN_DETECTOR = """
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


def results(folder="shiftod-results"):
    return pd.read_csv(f"{folder}/results.csv").drop(columns=["time", "shared_time"])


def labelled(seed=0):
    X, y = sample("gaussian", 80, 3, seed), np.arange(80) < 8
    X[y] *= 2
    return pd.DataFrame(X, columns=list("abc")).assign(outlier=y.astype(int))


def start(*words):
    # A shell's background job, and so a test run in one, would pass on that Ctrl-C is ignored.
    code = "import signal, shiftod.cli; signal.signal(signal.SIGINT, signal.default_int_handler); shiftod.cli.main()"
    return subprocess.Popen([sys.executable, "-c", code, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def wait_for_results(folder, process):
    while process.poll() is None:
        try:
            with closing(sqlite3.connect(f"file:{folder}/results.db?mode=ro", uri=True)) as database:
                if database.execute("SELECT count(*) FROM results").fetchone()[0]:
                    return
        except sqlite3.OperationalError:
            pass
        time.sleep(0.01)


@pytest.fixture
def own_detector(shiftod):
    Path("mine.py").write_text(OWN_DETECTOR)
    yield "detector=mine.Flaky"
    sys.modules.pop("mine", None)


def test_a_dry_run_counts_cells_and_writes_nothing(shiftod):
    assert "900 cells" in shiftod("sweep", *GRID, "dataset=s2,a2", "--dry-run").out
    assert not list(Path().iterdir())


def test_a_cell_equals_a_fit_of_its_own():
    table = sweep("k=5,9", "iterations=1,3", dataset="xor", detector=["dod_plus", "lof"], outliers=16, seed=2)
    assert list(table.columns[:7]) == ["dataset", "detector", "k", "iterations", "outliers", "seed", "auc"]
    assert len(table) == 6
    data, cell = load("xor", 2).with_outliers(16, 2), table.query("k == 5 and iterations == 3").iloc[0]
    assert cell["auc"] == pytest.approx(roc_auc_score(data.is_outlier, DODPlus(5).fit(data.X).decision_scores_))


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_sweep_resumes_to_the_same_results(shiftod, stop):
    words = ["sweep", *GRID, "seed=range(12)"]
    process = start(*words, "--out", "stopped")
    wait_for_results("stopped", process)
    process.send_signal(getattr(signal, stop))
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert " 0 already stored" not in shiftod(*words, "--out", "stopped").err
    shiftod(*words)
    pd.testing.assert_frame_equal(results("stopped"), results())
    assert "0 computed, 1800 already stored" in shiftod(*words).err


def test_two_runs_share_a_folder(shiftod):
    runs = [start("sweep", *GRID, f"seed={seeds}", "k=5,9") for seeds in ("0,1", "1,2")]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    assert results()["status"].tolist() == ["ok"] * 60


def test_a_failure_is_listed_and_tried_again(shiftod, own_detector):
    words = ["sweep", "dataset=wine", own_detector, "power=range(1,7)"]
    Path("broken").touch()
    done = shiftod(*words)
    assert done.status == 1
    assert "RuntimeError: out of luck" in done.out
    assert results()["status"].tolist() == ["ok", "ok", "failed", "ok", "ok", "ok"]
    Path("broken").unlink()
    done = shiftod(*words)
    assert (done.status, "1 computed, 5 already stored" in done.err) == (0, True)


def test_a_full_disk_keeps_what_was_stored(shiftod, monkeypatch):
    shiftod("sweep", *GRID, "seed=0")
    connect = sqlite3.connect

    def cramped(*args, **options):
        database = connect(*args, **options)
        database.execute("PRAGMA max_page_count = 1")  # SQLite takes this as the present size
        return database

    with monkeypatch.context() as patch:
        patch.setattr(store.sqlite3, "connect", cramped)
        done = shiftod("sweep", *GRID)
    assert (done.status, "disk is full" in done.err) == (2, True)
    assert "300 computed, 150 already stored" in shiftod("sweep", *GRID).err


def test_a_changed_file_recomputes_only_its_cells(shiftod):
    labelled(0).to_csv("données, 1.csv")
    labelled(1).to_csv("other.csv")
    words = ["sweep", "--data", "données, 1.csv", "dataset=other.csv", "detector=knn,lof"]
    shiftod(*words)
    labelled(2).to_csv("other.csv")
    assert "2 computed, 2 already stored" in shiftod(*words).err
    labelled(3).to_csv("other.csv")
    shiftod("sweep", "other.csv", "detector=knn")
    assert results().query("dataset == 'other'")["status"].tolist() == ["ok", "stale"]


def test_every_labelled_format_gives_the_same_auc(shiftod):
    table = labelled()
    X, y = table[list("abc")].to_numpy(), table["outlier"].to_numpy()
    table.to_csv("a.csv", index=False)
    np.savez("b.npz", X=X, y=y)
    savemat("c.mat", {"X": X, "y": y[:, None]})
    head = "@RELATION r\n% note\n" + "".join(f"@ATTRIBUTE '{name}' real\n" for name in ["a", "b", "c", "id"])
    body = table.assign(id=range(80), outlier=np.where(y, "'yes'", "'no'"))[["a", "b", "c", "id", "outlier"]]
    Path("d.arff").write_text(
        f"{head}@ATTRIBUTE outlier {{'yes','no'}}\n@DATA\n{body.to_csv(index=False, header=False)}"
    )
    assert shiftod("sweep", "a.csv", "b.npz", "c.mat", "d.arff", "detector=mod").status == 0
    assert (len(results()), results()["auc"].nunique()) == (4, 1)


def test_labels_reach_no_detector(shiftod):
    table = labelled()
    table.to_csv("a.csv", index=False)
    table.assign(outlier=1 - table["outlier"]).to_csv("b.csv", index=False)
    shiftod("sweep", "a.csv", "b.csv", "detector=mod,iforest")
    assert results().groupby("detector")["auc"].sum().tolist() == pytest.approx([1, 1])


def test_too_few_true_outliers_skip_the_cell():
    assert sweep("outliers=5,50", dataset="wine", detector="knn")["status"].tolist() == ["ok", "skipped"]


def test_own_configs_win_and_any_parameter_sweeps(shiftod):
    for name, text in {
        "detector/knn": "_target_: pyod.models.knn.KNN\nmethod: mean",
        "dataset/mine": "path: ../../a.csv\nlabel: c\noutlier_value: x\nignore: [outlier]",
        "experiment/ours": "defaults: [table9, _self_]\ndataset: mine\n"
        "detector: [knn, sklearn.ensemble.IsolationForest]",
    }.items():
        Path(f"conf/{name}").parent.mkdir(parents=True)
        Path(f"conf/{name}.yaml").write_text(text)
    labelled().assign(c=["x"] * 5 + ["z"] * 75).to_csv("a.csv", index=False)
    assert shiftod("sweep", "--config-dir", "conf", "experiment=ours", "n_estimators=5,10").status == 0
    assert results()["params"].tolist() == ["method=mean", "n_estimators=5", "n_estimators=10"]


def test_a_store_of_format_one_opens():
    """The dump stands for what users have stored. Never regenerate it: add one for each new format."""
    with TemporaryDirectory() as folder:
        with closing(sqlite3.connect(f"{folder}/results.db")) as database:
            database.executescript(Path(__file__).with_name("store_format_1.sql").read_text())
        assert load_results(folder)["status"].tolist() == ["ok", "skipped"]
        assert "mean-auc" in write_report(folder).read_text(encoding="utf-8")


def test_a_newer_store_is_refused_untouched(shiftod):
    with closing(sqlite3.connect("results.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer shiftod" in shiftod("sweep", "dataset=wine", "--out", ".").err


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, in a folder that has none of the test's files."""
    distributed = pytest.importorskip("distributed")
    (home := tmp_path / "elsewhere").mkdir()

    def dask(*words):
        common = [
            "--host",
            "127.0.0.1",
            "--scheduler-file",
            "scheduler.json",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        return subprocess.Popen([sys.executable, "-m", "dask", *words, *common], cwd=home, stderr=subprocess.DEVNULL)

    processes = [dask("scheduler", "--port", "0"), *(dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2))]
    try:
        with distributed.Client(scheduler_file=home / "scheduler.json", timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_equals_local_though_a_worker_dies(shiftod, own_detector, cluster):
    address, worker = cluster
    labelled().to_csv("a.csv", index=False)
    words = [
        "sweep",
        "a.csv",
        "dataset=noisy_xor",
        f"{own_detector},mod,lof,iforest",
        "k=5,9",
        "pause=0.2",
        "seed=range(5)",
    ]
    process = start(*words, "--scheduler", address, "--out", "remote")
    wait_for_results("remote", process)
    worker.kill()
    assert (load_results("remote")["status"] == "pending").any()
    assert (process.communicate(timeout=120), process.returncode)[1] == 0
    shiftod(*words)
    pd.testing.assert_frame_equal(results("remote"), results(), check_exact=True)


def test_an_input_is_never_replaced_by_results(shiftod):
    labelled().to_csv("results.csv")
    assert "is an input" in shiftod("sweep", "results.csv", "--out", ".").err
    assert len(pd.read_csv("results.csv")) == 80
