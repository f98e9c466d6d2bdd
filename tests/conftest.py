import os
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("Agg")
if os.environ.get("SHIFTOD_DATA"):  # tests change folder
    os.environ["SHIFTOD_DATA"] = str(Path(os.environ["SHIFTOD_DATA"]).resolve())


@pytest.fixture
def data_folder():
    folder = os.environ.get("SHIFTOD_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the benchmark files: set SHIFTOD_DATA to their folder")
    return Path(folder)
