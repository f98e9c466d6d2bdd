import os
import platform
import subprocess
import sys

import pytest

# Stands in for a node's processor. No kernel runs, so the real one needs none of its features.
ON_A_NODE = """
import sys
from llvmlite import binding
features = binding.get_host_cpu_features()
features["avx512f"] = sys.argv[1] == "avx512"
binding.get_host_cpu_features = lambda: features
from shiftod.core.simd import REGISTER_BYTES
print(REGISTER_BYTES)
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names features of x86")
@pytest.mark.parametrize(
    ("variables", "host", "width"),
    [
        ({}, "avx512", 64),
        ({}, "avx2", 32),
        ({"NUMBA_CPU_NAME": "generic"}, "avx512", 32),
        ({"NUMBA_ENABLE_AVX": "0"}, "avx512", 32),
        ({"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}, "avx512", 32),
        ({"NUMBA_CPU_FEATURES": "+avx512f"}, "avx2", 64),
    ],
)
def test_vector_widths_follow_numbas_target_and_not_the_host(variables, host, width):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")} | variables
    assert int(subprocess.check_output([sys.executable, "-c", ON_A_NODE, host], env=environment)) == width
