import os
import sys
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import pytest

from shiftod.cli import run

matplotlib.use("Agg")
if os.environ.get("SHIFTOD_DATA"):  # tests change folder
    os.environ["SHIFTOD_DATA"] = str(Path(os.environ["SHIFTOD_DATA"]).resolve())


@pytest.fixture
def data_folder():
    folder = os.environ.get("SHIFTOD_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the benchmark files: set SHIFTOD_DATA to their folder")
    return Path(folder)


@pytest.fixture
def shiftod(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder. Modules that are imported from there are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    before = set(sys.modules)

    def call(*words):
        status = run([str(word) for word in words])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    yield call
    for name in sys.modules.keys() - before:
        if str(tmp_path) in repr(getattr(sys.modules[name], "__spec__", None)):
            del sys.modules[name]
