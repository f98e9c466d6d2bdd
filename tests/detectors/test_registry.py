import subprocess
import sys

import pytest

from shiftod.detectors.registry import config_of, detector_names
from shiftod.experiments.config.folders import Composition, ConfigFolders


@pytest.mark.parametrize("name", detector_names())
def test_a_built_in_config_is_plain_enough_to_mean_the_same_without_hydra(name):
    assert config_of(name) == Composition(ConfigFolders(), None, []).member("detector", name)
    assert "${" not in str(config_of(name))


def test_naming_a_detector_imports_no_study_and_leaves_the_path_alone():
    code = (
        "import sys, shiftod; path = list(sys.path); shiftod.sweep_k([[0], [1], [3]], ['knn', 'auto'], [1]);"
        "import shiftod.analysis.page; print(sys.path == path, {'hydra', 'shiftod.experiments'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True", "set()"]
