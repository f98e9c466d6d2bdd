"""Tell installed libraries from users' own modules, and give their versions."""

import hashlib
import os
import re
import sys
from base64 import urlsafe_b64encode
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from shiftod.experiments.run.imports import file_of

# What our own code computes with, by module and by distribution.
OUR_LIBRARIES = {name: name for name in ("numpy", "numba", "llvmlite", "scipy")} | {"sklearn": "scikit-learn"}
_UNCOUNTED = {"matplotlib", "shiftod"}  # requirements that change no score, or that have a checksum of their own


def _holds(distribution: metadata.Distribution, folder: Path, entry: str) -> bool:
    """Whether a distribution put a package or a module into a folder. An editable install did not."""
    if (record := distribution.read_text("RECORD")) is not None:
        return bool(re.search(rf"(?m)^{re.escape(entry)}[/,]", record))
    return folder.name.endswith("-packages") and entry in (distribution.read_text("top_level.txt") or "").split()


class Libraries:
    """The installed libraries, as they are when first asked for."""

    def __init__(self) -> None:
        self.version, self._installers, self._requirements = cache(_version), cache(_installers), cache(_requirements)

    def owners(self, module: str) -> list[str]:
        """The distributions that installed a module's package. There are none for a user's own."""
        if (top := module.partition(".")[0]) in OUR_LIBRARIES:
            return [OUR_LIBRARIES[top]]
        if (path := file_of(module)) is None:
            return []
        folder = path.parents[min(module.count(".") + (path.stem == "__init__"), len(path.parents) - 1)]
        return self._installers(folder, path.relative_to(folder).parts[0])

    def with_requirements(self, names: list[str]) -> set[str]:
        """Some distributions, and all that they need."""
        found, waiting = set(), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self._requirements(name)
        return found


def _distribution(name: str) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=name)), None)


def _installers(folder: Path, entry: str) -> list[str]:
    named = list(metadata.distributions(name=Path(entry).stem, path=[str(folder)]))
    found = (each for each in named or metadata.distributions(path=[str(folder)]) if _holds(each, folder, entry))
    return sorted(canonicalize_name(each.name) for each in found)


def _requirements(name: str) -> list[str]:
    distribution = None if name in OUR_LIBRARIES.values() else _distribution(name)
    needs = map(Requirement, (distribution and distribution.requires) or [])
    names = {canonicalize_name(each.name) for each in needs if not each.marker or each.marker.evaluate()}
    return list(names - _UNCOUNTED)


def _version(name: str) -> str:
    """The version that runs in this process, which after an upgrade is not the installed one."""
    if ours := [module for module, distribution in OUR_LIBRARIES.items() if distribution == name]:
        import_module(ours[0])
    if (distribution := _distribution(name)) is None:
        return "none"
    module = sys.modules.get([*ours, name.replace("-", "_")][0])
    version, loaded = distribution.version, str(vars(module).get("__version__", "") if module else "")
    if not version.startswith(loaded.partition("+")[0]):
        return loaded
    changes = _changes(distribution)
    return f"{version} ({hashlib.sha256(str(changes).encode()).hexdigest()[:8]})" if changes else version


def _changes(distribution: metadata.Distribution) -> list[tuple[str, str]]:
    """The checksums of the Python files that a version does not vouch for.

    These are the ones edited since the install, and all that came from a folder or from git.
    """
    record = distribution.read_text("RECORD") or ""
    recorded = dict(re.findall(r"(?m)^([^.].*\.py),sha256=([^,]*)", record))
    is_local = distribution.read_text("direct_url.json") and "conda" not in (distribution.read_text("INSTALLER") or "")
    changed, home = dict(recorded) if is_local else {}, Path(str(distribution.locate_file("")))
    stamps = [(home / name).stat().st_mtime for name in re.findall(r"(?m)^[^/]*-info/RECORD(?=,)", record)]
    for name, checksum in recorded.items():
        with suppress(OSError):  # some builds leave files out
            if os.stat(f"{home}/{name}").st_mtime > min(stamps, default=0):  # noqa: PTH116 - thousands, so no Path
                present = urlsafe_b64encode(hashlib.sha256((home / name).read_bytes()).digest()).decode().rstrip("=")
                changed |= {name: present} if present != checksum else {}
    return sorted(changed.items())
