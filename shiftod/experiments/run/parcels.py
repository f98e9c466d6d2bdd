"""Send a job to another machine with its user's code, and run it there only on the same libraries."""

import hashlib
import pickle
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from shiftod.errors import InputError
from shiftod.experiments.run.provenance import Inspector, Versions

_lock = threading.Lock()
_in_use: Versions = {}  # on a worker, the code of the last job


class MismatchError(InputError):
    """A worker has other code than the study's."""


class Code(NamedTuple):
    """What a worker has to have, and the files of those users' packages that are all Python, by module.

    `late` holds what a job uses of the modules that it imports only while it runs.
    """

    versions: Versions
    files: dict[str, tuple[str, bytes]]
    late: dict[tuple[str, str], Any]

    @classmethod
    def of(cls, versions: Versions, user_files: dict[str, Path], late: dict[tuple[str, str], Any]) -> "Code":
        compiled = {_package(name) for name, path in user_files.items() if path.suffix != ".py"}
        files = {
            name: (name.replace(".", "/") + ("/__init__.py" if path.stem == "__init__" else ".py"), path.read_bytes())
            for name, path in user_files.items()
            if _package(name) not in compiled
        }
        checked = ("shiftod", "Python", "library", "module", "class")  # the rest travels inside each job
        return cls({piece: version for piece, version in versions.items() if piece.startswith(checked)}, files, late)

    def pack(self, job: Any) -> Callable[[], Any]:
        """Give a call that unpacks the job on a worker. Users' code goes as it is in memory."""
        names = (self.files.keys() & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
        late = {place: value for place, value in self.late.items() if not isinstance(value, ModuleType)}
        for name in names:
            cloudpickle.register_pickle_by_value(sys.modules[name])
        try:
            return partial(self._replace(late={})._unpack, cloudpickle.dumps((job, late)))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"A detector cannot be sent to the workers: {error}") from None
        finally:
            for name in names:
                cloudpickle.unregister_pickle_by_value(sys.modules[name])

    def _unpack(self, packed: bytes) -> Any:
        with _lock:
            if self.versions != _in_use:
                self._install()
                self._check()
            job, late = pickle.loads(packed)
            for (module, name), value in late.items():
                setattr(import_module(module), name, value)
            return job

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
