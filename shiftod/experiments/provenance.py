"""Which code, libraries and machine a result comes from."""

import hashlib
import inspect
import platform
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import shiftod
from shiftod.core.threads import thread_count

_LIBRARIES = ["numpy", "numba", "scipy", "scikit-learn", "pyod"]
# The code that a stored value can depend on. A change to a figure or a command stales nothing.
_COMPUTING_CODE = ["core/*.py", "estimators/*.py", "baselines/*.py", "datasets/*.py"] + [
    f"experiments/{name}.py" for name in ("clustering", "evaluation", "metrics", "recipes", "tasks", "timing")
]


@cache
def library_versions() -> dict[str, str]:
    """The versions of Python, this package and the libraries that compute."""
    versions = {"python": platform.python_version(), "shiftod": shiftod.__version__}
    return versions | {name: metadata.version(name) for name in _LIBRARIES}


def machine() -> dict[str, Any]:
    """The processor and system. Results are passed around, so no host or user is named."""
    from llvmlite.binding import get_host_cpu_name

    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": get_host_cpu_name(),
        "cores": thread_count(-1),
    }


@cache
def own_code() -> str:
    """A checksum of the code that computes."""
    root = Path(shiftod.__file__).parent
    paths = [path for pattern in _COMPUTING_CODE for path in sorted(root.glob(pattern))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def code_version(kind: Any) -> str:
    """A checksum of our computing code, and of a detector class's name, source and library."""
    parts = [own_code(), library_versions()["scikit-learn"], f"{kind.__module__}.{kind.__qualname__}"]
    for base in getattr(kind, "__mro__", [kind]):
        package = base.__module__.partition(".")[0]
        if package in ("shiftod", "builtins", "abc", "typing"):
            continue
        parts.append(str(getattr(sys.modules.get(package), "__version__", "")))
        try:
            parts.append(Path(inspect.getfile(base)).read_text(errors="replace"))
        except (OSError, TypeError):  # typed into a notebook, where only the compiled methods are left
            methods = [member.__code__ for member in vars(base).values() if inspect.isfunction(member)]
            parts += [repr((code.co_code, code.co_consts, code.co_names)) for code in methods]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()
