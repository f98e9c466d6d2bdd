"""Compile a large kernel in another process, while this one compiles those that a job needs before it.

Numba compiles under one lock, so threads would not help. The kernel comes back through the cache. If anything goes
wrong, it is not there, and is compiled here as usual.
"""

import atexit
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numba.extending import is_jitted

from shiftod.core.jit.signatures import compile_listed, listed

_POLL_SECONDS = 0.02
# Kernels are named by the start of their dotted names, as in `signatures.listed`.
_TREE_SEARCH = "vector_search.tree_search."
_TILE_SEARCH = "vector_search.tile_search."
_CODE_SEARCH = "vector_search.code_search."
_AFTER_A_SEARCH = ["neighbors.graphs.put_rows", "metrics.vectors._means", "norms.", "scores.spacing."]
_FEWEST_COLUMNS, _FEWEST_VALUES = 8, 50_000  # with less, a search seldom takes tiles

_considered: set[str] = set()
_compilers: dict[tuple[Callable[..., Any], tuple[Any, ...]], subprocess.Popen[bytes]] = {}  # by function and signature
_meanwhile: deque[tuple[Any, tuple[Any, ...]]] = deque()  # small kernels to compile here, rather than wait idly


def start_compiler(prefixes: Sequence[str], environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """Start a silent process that compiles the listed kernels whose names start with each prefix in turn."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "shiftod.core.jit.precompile", *prefixes],
        env={**environment, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},  # so that it finds the same source
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def _stop(compiler: subprocess.Popen[bytes]) -> None:
    compiler.kill()
    compiler.wait()


def compile_ahead(large: Sequence[str], small: Sequence[str] = ()) -> None:
    """Start on some large kernels, unless one is compiled or was considered before.

    The small ones go to whichever process is free first. Nobody waits for them.
    """
    if _considered.intersection(large):
        return
    _considered.update(large)
    # In a frozen or embedding program, `sys.executable` would start that program again.
    if not Path(sys.executable or "").name.lower().startswith("python"):
        return
    kernels = [each for prefix in large for each in listed(prefix) if is_jitted(each[0])]  # see NUMBA_DISABLE_JIT
    if not kernels or any(kernel._cache.holds(types) or not kernel._cache.cache_path for kernel, types in kernels):
        return
    try:
        compiler = start_compiler([*large, *small], os.environ)
    except OSError:
        return
    atexit.register(_stop, compiler)
    _compilers.update({(kernel.py_func, types): compiler for kernel, types in kernels})
    _meanwhile.extend(each for prefix in small for each in listed(prefix))


def expect_code_search(threads: int) -> None:
    """Prepare for a search by codes, if the job may use more than one core."""
    if threads > 1:
        compile_ahead([_CODE_SEARCH], _AFTER_A_SEARCH)


def expect_tree_search(n_rows: int, n_columns: int, threads: int) -> None:
    """Prepare for a search in a tree of so many vectors, and by tiles if it may come to that."""
    may_take_tiles = n_columns >= _FEWEST_COLUMNS and n_rows * n_columns >= _FEWEST_VALUES
    if threads > 1:  # one process for both, as they share most of their code
        compile_ahead([_TREE_SEARCH, _TILE_SEARCH] if may_take_tiles else [_TREE_SEARCH], _AFTER_A_SEARCH)


def wait_for(function: Callable[..., Any], signature: Any, is_cached: Callable[[Any], bool]) -> None:
    """If another process has this kernel in hand, wait until it is cached or that process has ended."""
    compiler = _compilers.get((function, signature))
    while compiler and compiler.poll() is None and not is_cached(signature):
        if _meanwhile:
            compile_listed(*_meanwhile.pop())
        else:
            time.sleep(_POLL_SECONDS)
