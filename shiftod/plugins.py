"""Find a user's own detector, data set, layout or figure by its dotted path."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from shiftod.errors import InputError, unknown


@contextmanager
def importable(folder: Path | None = None) -> Iterator[None]:
    """For a while, let Python find modules in a folder and in the current one."""
    added = {str(each): None for each in (folder, Path.cwd()) if each and str(each) not in sys.path}
    sys.path.extend(added)
    invalidate_caches()  # the file may be only a moment old
    try:
        yield
    finally:
        sys.path[:] = [each for each in sys.path if each not in added]


def imported(kind: str, path: str) -> Any:
    """The class or function at a dotted path. `kind` is what an error calls it."""
    try:
        try:
            signature(found := resolve_name(path))  # which refuses what cannot be called
            return found
        except AttributeError:  # which hides why a package's module could not be imported
            import_module(path.rpartition(".")[0])
            raise
    except Exception as error:  # importing a user's module can raise anything
        raise InputError(f"Cannot load the {kind} {path}: {type(error).__name__}: {error}") from None


def look_up(kind: str, name: str, known: Mapping[str, Any]) -> Any:
    """What a name stands for among the known ones, or else as a dotted path."""
    if name not in known and "." not in name:
        raise unknown(kind, name, known)
    return known[name] if name in known else imported(kind, name)


def dotted_path(definition: Any) -> str:
    """Where a class or a function is defined."""
    return f"{definition.__module__}.{getattr(definition, '__qualname__', type(definition).__qualname__)}"
