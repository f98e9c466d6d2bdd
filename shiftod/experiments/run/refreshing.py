"""In a process that outlives an edit, as a notebook does, bring users' code in memory up to date."""

import logging
import struct
import sys
from contextlib import suppress
from importlib import reload
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from shiftod.errors import InputError

log = logging.getLogger(__name__)

_met: WeakKeyDictionary[ModuleType, tuple[Any, bytes]] = WeakKeyDictionary()  # each module's spec and source
_frozen: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()  # the code that each cache was last emptied for


def _bytecode(module: ModuleType) -> Path:
    return Path(getattr(module.__spec__, "cached", None) or "")


def _was_edited(module: ModuleType, path: Path) -> bool:
    """Whether a module's file has changed since a study last met it, or else since it was compiled."""
    if module in _met:
        return _met[module][1] != path.read_bytes()
    with suppress(OSError, struct.error):
        is_hashed, *stamp = struct.unpack("<4x3I", _bytecode(module).read_bytes()[:16])
        return not is_hashed and stamp != [int(path.stat().st_mtime), path.stat().st_size]
    return False


def outdated_modules(files: dict[str, Path], imports: dict[str, list[str]]) -> list[str]:
    """The loaded modules that were edited or import one that was, unless their user has reloaded them since."""
    loaded = {name: sys.modules[name] for name in files if name in sys.modules}
    outdated = {name for name, module in loaded.items() if _was_edited(module, files[name])}
    while more := {name for name in loaded.keys() - outdated if outdated.intersection(imports[name])}:
        outdated |= more
    reloaded = {name for name, module in loaded.items() if module in _met and _met[module][0] is not module.__spec__}
    for name in loaded.keys() - (outdated - reloaded):
        _met[loaded[name]] = loaded[name].__spec__, files[name].read_bytes()
    return [name for name in loaded if name in outdated - reloaded]


def import_again(name: str, path: Path) -> None:
    """As `importlib.reload`, but a name that the edit removed is gone."""
    module = sys.modules[name]
    kept = dict(vars(module))
    for key, value in kept.items():
        if not key.startswith("__") and not (isinstance(value, ModuleType) and value.__name__ == f"{name}.{key}"):
            del vars(module)[key]
    with suppress(OSError):  # Python would trust it after an edit within one second that keeps the file's size
        _bytecode(module).unlink()
    try:
        reload(module)
    except Exception as error:  # a user's module can raise anything
        vars(module).update(kept)
        _met[module] = module.__spec__, b""
        raise InputError(f"Cannot import {path} again: {type(error).__name__}: {error}") from None
    _met[module] = module.__spec__, path.read_bytes()
    log.info("Imported %s again, after an edit.", name)


def empty_cache(wrapper: Any, code: Any, spans_files: bool) -> None:
    """Empty a `functools.cache` or a Numba function, which would go on using what has changed under it.

    Numba's cache on disk watches only the function's own file, so it is emptied too if the code `spans_files`.
    """
    if _frozen.get(wrapper) != code:
        if hasattr(wrapper, "cache_clear"):
            wrapper.cache_clear()
        elif hasattr(wrapper, "recompile") and (wrapper.signatures or spans_files):
            with suppress(Exception):  # the fit will fail too, and say why
                wrapper.recompile()
        _frozen[wrapper] = code
