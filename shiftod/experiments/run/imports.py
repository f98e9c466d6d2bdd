"""Find which modules some code imports, and where they come from, without running it."""

import dis
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, resolve_name
from pathlib import Path
from pkgutil import get_importer
from types import CodeType

# Code with one of these may run anything, so what it runs cannot be known.
_OPAQUE_BUILTINS = {"eval", "exec", "__import__"}
_OPAQUE_NAMES = re.compile(
    "import_module|spec_from_file_location|SourceFileLoader|run_path|run_module|resolve_name|instantiate"
    "|get_method|get_class|get_object|locate|CDLL|cdll|load_library|subprocess|popen"
)


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """A code object's instructions, and those of the functions and classes inside it."""
    yield from (each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from instructions(constant)


def names_in(code: CodeType) -> set[str]:
    """The globals and attributes that some code mentions."""
    inner = [names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)


def globals_in(code: CodeType) -> set[str]:
    """The globals and builtins that some code reads."""
    loads = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
    return {each.argval for each in instructions(code) if each.opname in loads}


def opaque_call(code: CodeType) -> str | None:
    """The name of a way in which some code runs other code that it chooses only then."""
    calls = (globals_in(code) & _OPAQUE_BUILTINS).union(filter(_OPAQUE_NAMES.fullmatch, names_in(code)))
    return min(calls, default=None)


def imports_in(code: CodeType, package: str | None) -> list[str]:
    """The modules that some code may import, each after its parents. `from a import b` gives a.b too."""
    steps, names = list(instructions(code)), []
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):  # a relative import outside a package, which would fail too
                name = resolve_name("." * level.argval + step.argval, package)
                names += [*lineage(name), *(f"{name}.{member}" for member in members.argval or ())]
    return list(dict.fromkeys(names))


def lineage(name: str) -> list[str]:
    """A module's parents, and then itself."""
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def locate(name: str) -> ModuleSpec | None:
    """Where a module was loaded from, or else would be."""
    if name in sys.modules:
        return None if name == "__main__" else getattr(sys.modules[name], "__spec__", None)
    if not (parent := name.rpartition(".")[0]):
        return find_spec(name) if name.isidentifier() else None
    folders = getattr(locate(parent), "submodule_search_locations", None) or []
    specs = (finder.find_spec(name) for finder in map(get_importer, folders) if finder)
    return next(filter(None, specs), None)


def file_of(name: str) -> Path | None:
    """A module's file, if it has one."""
    spec = locate(name)
    return Path(spec.origin) if spec and spec.has_location and spec.origin and Path(spec.origin).is_file() else None


def is_standard(name: str) -> bool:
    """Whether a module is part of Python. A user's statistics.py is not."""
    if (top := name.partition(".")[0]) not in sys.stdlib_module_names:
        return False
    homes = [Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix, "DLLs")]
    return (path := file_of(top)) is None or any(map(path.is_relative_to, homes))
