"""The cache of kernels, the kernels that a wheel ships, and compiling on a second core."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numba import typeof

import shiftod
from shiftod.core.arrays import Graph
from shiftod.core.jit import signatures, targets
from shiftod.core.neighbors.graphs import put_rows

MEASURE = """
import numpy as np
from shiftod.core.magnitudes import magnitude_range as kernel
print(kernel(np.array([-3.0]))[1], bool(kernel.stats.cache_hits), kernel.stats.cache_path is not None)
"""


def python(folder, *words, **variables):
    plain = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, cwd=folder, env=plain | variables, text=True, capture_output=True, check=True)


def measure(folder, before="", after="", **variables):
    ran = python(folder, "-c", before + MEASURE + after, **variables)
    size, was_loaded, can_cache = ran.stdout.split()
    notices = ran.stderr.count("Compiling kernels")
    return SimpleNamespace(size=size, was_loaded=was_loaded == "True", can_cache=can_cache == "True", notices=notices)


def copy_source(folder):
    """Copy the package, with one small kernel in its list."""
    leftovers = shutil.ignore_patterns("__pycache__", "compiled")
    shutil.copytree(Path(shiftod.__file__).parent, folder / "shiftod", ignore=leftovers)
    lines = '["magnitudes.since_removed"]\n["magnitudes.magnitude_range", "float64 1 C"]\n'
    (folder / "shiftod/core/jit/signatures.jsonl").write_text(lines)
    return folder


@pytest.fixture
def source(tmp_path):
    return copy_source(tmp_path)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = copy_source(tmp_path_factory.mktemp("built"))
    (shipped := folder / "shiftod/core/jit/compiled").mkdir()
    python(folder, "-m", "shiftod.core.jit.precompile", "--ship", shipped)
    return folder


@pytest.fixture
def installed(built, tmp_path):
    """What was built, at another path and with other dates."""
    return shutil.copytree(built, tmp_path / "installed", copy_function=shutil.copy)


def test_only_a_process_that_compiles_says_so_and_only_once(source):
    first, second = (measure(source, after="kernel(np.frombuffer(bytes(8)))") for _ in range(2))
    assert (first.was_loaded, first.notices) == (False, 1)
    assert (second.was_loaded, second.notices, second.size) == (True, 0, "3.0")


def test_a_change_in_another_file_retires_a_kernel(installed):
    simd = installed / "shiftod/core/simd/operations.py"
    simd.write_text(simd.read_text().replace('_unary("fabs")', '_unary("ceil")'))
    assert measure(installed).size == "0.0"


@pytest.mark.skipif(sys.platform != "linux", reason="relies on where Linux keeps caches")
def test_kernels_run_with_nowhere_to_cache(installed):
    shutil.rmtree(blocked := installed / "shiftod/core/__pycache__", ignore_errors=True)
    blocked.touch()  # a file in the folder's place stops even root
    found = measure(installed, after="kernel(np.frombuffer(bytes(8)))", HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert (found.size, found.can_cache) == ("3.0", False)


@pytest.mark.skipif(not set(targets.SHIPPED) & set(targets.usable_targets()), reason="none ship for this processor")
def test_a_shipped_kernel_is_loaded_in_silence(installed):
    found = measure(installed)
    assert (found.size, found.was_loaded, found.notices) == ("3.0", True, 0)


@pytest.mark.parametrize(
    ("before", "variables"),
    [("import numba; numba.__version__ += '.1'", {}), ("", {"NUMBA_BOUNDSCHECK": "1"})],
)
def test_a_shipped_kernel_is_passed_over_under_another_numba_or_setting(installed, before, variables):
    found = measure(installed, before, **variables)
    assert (found.size, found.was_loaded) == ("3.0", False)


def test_a_damaged_kernel_is_compiled_again(installed):
    for path in (installed / "shiftod/core/jit/compiled").iterdir():
        path.write_bytes(path.read_bytes()[:999])
    found = measure(installed)
    assert (found.size, found.was_loaded) == ("3.0", False)


AVX2, AVX512 = targets._AVX2.features, targets._AVX512.features


@pytest.mark.parametrize(
    ("wanted", "host", "expected"),
    [
        (AVX2 + ",-avx512f", AVX2 + ",-avx512f", ["x86-64-v3"]),
        (AVX512, AVX512, ["x86-64-v4"]),
        ("+avx2,+fma", AVX512, ["x86-64-v3"]),
        ("+avx2,-fma", AVX512, []),
        ("", AVX512, []),  # NUMBA_CPU_NAME=generic
        (AVX512, AVX2, []),
        (AVX2 + ",+avx512f", AVX2 + ",+avx512f", []),  # Xeon Phi has only a part of AVX-512
        ("+sse2,-avx2", "+sse2,-avx2", []),
    ],
)
def test_shipped_code_must_suit_both_the_target_and_the_processor(monkeypatch, wanted, host, expected):
    monkeypatch.setattr(targets, "OWN", targets.Target("own", wanted))
    monkeypatch.setattr(targets, "get_host_cpu_features", lambda: host)
    assert [target.name for target in targets.usable_targets.__wrapped__()] == ["own", *expected]


AHEAD = "from shiftod.core.jit import ahead; ahead.compile_ahead(['magnitudes'])\n"


def test_a_kernel_comes_back_from_another_process(source):
    found = measure(source, AHEAD)
    assert (found.size, found.was_loaded, found.notices) == ("3.0", True, 1)


def test_a_kernel_is_compiled_here_if_the_other_process_dies(source):
    found = measure(source, AHEAD + "[compiler.kill() for compiler in ahead._compilers.values()]")
    assert (found.size, found.was_loaded) == ("3.0", False)


def test_types_come_back_from_the_list_as_they_went_in(monkeypatch, tmp_path):
    values = Graph.empty(2, 2), np.frombuffer(bytes(8)), np.eye(4, dtype=bool)[::2], (1, 2.0), (1, 2), True, None
    types = tuple(map(typeof, values))
    monkeypatch.setattr(signatures, "LIST", tmp_path / "list")
    signatures.LIST.write_text(signatures.line_of(put_rows, types))
    assert list(signatures.listed()) == [(put_rows, types)]


def test_the_list_has_every_kernel_of_the_common_jobs():
    command = [sys.executable, "-m", "scripts.list_kernels", "--check"]
    ran = subprocess.run(command, cwd=Path(__file__).parents[1], text=True, capture_output=True)
    assert ran.returncode == 0, ran.stderr
