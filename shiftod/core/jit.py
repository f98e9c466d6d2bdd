"""The decorators that compile this package's kernels."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _core_digest() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:10]


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # Numba's cache watches only the kernel's own file. The name is part of the cache's key,
    # so a digest in it retires the kernel when anything that it may call has changed.
    function.__qualname__ += f"_{_core_digest()}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # no folder is writable
        return cast(Function, njit(**options)(function))


def borrowing_kernel(function: Function) -> Function:
    """As `kernel`, for a function that allocates nothing, and so can skip atomic reference counts."""
    return kernel(function, _nrt=False)


def _internal(**options: Any) -> Callable[[Function], Function]:
    options |= {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Callable[[Function], Function], njit(**options))


# For functions that only kernels call. `step` and `inline` borrow, as above.
allocating = _internal()
step = _internal(_nrt=False)
inline = _internal(_nrt=False, forceinline=True)
