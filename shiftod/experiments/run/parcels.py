"""Send a job to another machine with its user's code, and run it there only on the same libraries."""

import hashlib
import pickle
import sys
import tempfile
import threading
from functools import cache
from importlib import invalidate_caches
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from shiftod.errors import InputError
from shiftod.experiments.run.provenance import Inspector, Versions

_lock = threading.Lock()
_in_use: Versions = {}  # on a worker, the code of the last job


class MismatchError(InputError):
    """A worker has other code than the study's."""


class Code(NamedTuple):
    """What a worker has to have, and the files of those users' packages that are all Python, by module."""

    versions: Versions
    files: dict[str, tuple[str, bytes]]

    @classmethod
    def of(cls, versions: Versions, user_files: dict[str, Path]) -> "Code":
        compiled = {_package(name) for name, path in user_files.items() if path.suffix != ".py"}
        files = {
            name: (name.replace(".", "/") + ("/__init__.py" if path.stem == "__init__" else ".py"), path.read_bytes())
            for name, path in user_files.items()
            if _package(name) not in compiled
        }
        checked = ("shiftod", "Python", "library", "module", "class")  # the rest travels inside each job
        return cls({piece: version for piece, version in versions.items() if piece.startswith(checked)}, files)

    def pack(self, job: Any) -> bytes:
        """Users' code goes as it is in memory. Their files serve only what it imports while it runs."""
        names = (self.files.keys() & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
        for name in names:
            cloudpickle.register_pickle_by_value(sys.modules[name])
        try:
            return bytes(cloudpickle.dumps(job))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"A detector cannot be sent to the workers: {error}") from None
        finally:
            for name in names:
                cloudpickle.unregister_pickle_by_value(sys.modules[name])

    def unpack(self, packed: bytes) -> Any:
        """On a worker, give the job that was packed."""
        with _lock:
            if self.versions != _in_use:
                self._install()
                self._check()
            return pickle.loads(packed)

    def _install(self) -> None:
        """Forget older imports of the user's packages, and save those that this machine lacks or has otherwise."""
        outdated = {_package(name) for name in self.files if _in_use.get(f"module {name}") != self._version(name)}
        _in_use.clear()
        for name in [name for name in sys.modules if _package(name) in outdated]:
            del sys.modules[name]
        here = Inspector()
        lacking = {_package(name) for name in self.files if here.version(f"module {name}") != self._version(name)}
        if lacking:
            folder = Path(_scratch().name, hashlib.sha256(pickle.dumps(self.files)).hexdigest()[:16])
            for name, (place, content) in self.files.items():
                if _package(name) in lacking:
                    (folder / place).parent.mkdir(parents=True, exist_ok=True)
                    (folder / place).write_bytes(content)
            sys.path.insert(0, str(folder))
            invalidate_caches()

    def _version(self, module: str) -> str:
        return self.versions[f"module {module}"]

    def _check(self) -> None:
        here = Inspector()
        for piece in sorted(self.versions, key=lambda piece: (piece.startswith("class"), piece.startswith("module"))):
            found = here.class_version(piece) if piece.startswith("class") else here.version(piece)
            if found != self.versions[piece]:
                raise MismatchError(
                    f"A worker has another version of {piece.rpartition(' ')[2]}: {found or 'none'}, and not "
                    f"{self.versions[piece]}. Install the same everywhere, and restart the workers."
                )
        _in_use.update(self.versions)


def _package(module: str) -> str:
    return module.partition(".")[0]


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="shiftod-")
