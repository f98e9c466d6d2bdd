"""The kernels' cache, and their docstrings."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import shiftod


@pytest.fixture
def run_in_copy(tmp_path):
    shutil.copytree(Path(shiftod.__file__).parent, tmp_path / "shiftod", ignore=shutil.ignore_patterns("__pycache__"))

    def run(**variables):
        code = (
            "import numpy as np; from shiftod.core.norms import _paired, paired_distances as f;"
            "print(f(np.zeros((1, 1)), np.full((1, 1), 3.0), 1)[0], _paired.stats.cache_path is not None)"
        )
        environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True).split()

    return run


def test_a_change_in_another_file_retires_a_cached_kernel(run_in_copy, tmp_path):
    assert run_in_copy() == ["3.0", "True"]
    simd = tmp_path / "shiftod/core/simd/operations.py"
    simd.write_text(simd.read_text().replace('_unary("fabs")', '_unary("floor")'))
    assert run_in_copy() == ["-3.0", "True"]


@pytest.mark.skipif(sys.platform != "linux", reason="relies on where Linux keeps caches")
def test_kernels_run_with_nowhere_to_cache(run_in_copy, tmp_path):
    blocked = tmp_path / "shiftod/core/__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    assert run_in_copy(HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["3.0", "False"]


ARRAYS = {"Array", "Flags", "Floats", "Floats32", "Ints"}
SOURCES = [path.read_text(encoding="utf-8") for path in sorted((Path(shiftod.__file__).parent / "core").rglob("*.py"))]


def definitions(kind):
    return [(node, source) for source in SOURCES for node in ast.parse(source).body if isinstance(node, kind)]


def holds_arrays(annotation):
    return any(getattr(node, "id", None) in ARRAYS for node in ast.walk(annotation))


def test_every_kernel_gives_the_shape_of_each_array():
    kernels = [
        node
        for node, _ in definitions(ast.FunctionDef)
        if any(ast.unparse(decorator).endswith("kernel") for decorator in node.decorator_list)
    ]
    assert len(kernels) > 50
    assert [node.name for node in kernels if not ast.get_docstring(node)] == []
    missing = []
    for node in kernels:
        described = re.findall(r"^([\w, ]+) : .*(?:\(|as there)", ast.get_docstring(node), re.MULTILINE)
        names = ", ".join(described).split(", ")
        arrays = [argument.arg for argument in node.args.args if holds_arrays(argument.annotation)]
        missing += [f"{node.name}: {name}" for name in arrays if name not in names]
    assert missing == []


def test_every_named_tuple_gives_the_shape_of_each_array():
    fields = [
        source.splitlines()[field.lineno - 1]
        for node, source in definitions(ast.ClassDef)
        if "NamedTuple" in map(ast.unparse, node.bases)
        for field in node.body
        if isinstance(field, ast.AnnAssign) and holds_arrays(field.annotation)
    ]
    assert len(fields) > 30
    assert [line for line in fields if "  # (" not in line] == []
