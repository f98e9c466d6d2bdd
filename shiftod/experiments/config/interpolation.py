"""Find and resolve references such as ${k}, which take another value in each cell of a sweep."""

import re
from collections.abc import Iterator
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from shiftod.errors import InputError


def references(value: Any) -> Iterator[str]:
    """The dotted names inside a value's interpolations."""
    if isinstance(value, str):
        for inside in re.findall(r"\$\{(.*)\}", value):
            yield from re.findall(r"\w[\w.]*", inside)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from references(item)


def reached(value: Any, scope: dict[str, Any]) -> list[str]:
    """The keys of `scope` that a value refers to, directly or through each other."""
    waiting, found = list(references(value)), set[str]()
    while waiting:
        name = f"{waiting.pop()}."
        for key in scope.keys() - found:
            if name.startswith(f"{key}.") or f"{key}.".startswith(name):
                found.add(key)
                waiting += references(scope[key])
    return [key for key in scope if key in found]


def resolve(key: str, value: Any, scope: dict[str, Any]) -> Any:
    """A value with its interpolations filled in, as if it stood under `key` in a config of `scope`."""
    if not any(references(value)):
        return value
    config = OmegaConf.create({}, flags={"allow_objects": True})
    try:
        for name, known in ({name: scope[name] for name in reached(value, scope)} | {key: value}).items():
            OmegaConf.update(config, name, known)
        node = config[key]
        return OmegaConf.to_container(node, resolve=True, throw_on_missing=True) if OmegaConf.is_config(node) else node
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot resolve {error.full_key or key}: {cause}. Give that key a value.") from None
