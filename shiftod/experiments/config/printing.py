"""A composed study as YAML, for --cfg job."""

from typing import Any

import yaml

from shiftod.experiments.config.grid import DetectorGrid, check_keys
from shiftod.experiments.config.interpolation import resolve
from shiftod.experiments.config.loading import Composed
from shiftod.experiments.config.overrides import Sweep
from shiftod.experiments.config.study import AXES, as_written


def _config_of(part: Composed, grids: list[DetectorGrid], resolves: bool) -> dict[str, Any]:
    scope = {key: as_written(value) for key, value in part.study.scope().items() if value != Sweep()}
    detectors = {}
    for grid in grids:
        config = grid.written({key: as_written(Sweep(values)) for key, values in grid.swept.items()})
        detectors[grid.name] = resolve("detector", config, scope) if resolves else config
    applied = {key.lstrip("+") for grid in grids for key in grid.paths if "." in key}
    config = {key: value for key, value in scope.items() if key not in applied and value not in (None, [])}
    config = {
        key: resolve(key, value, scope) if resolves and key not in AXES else value for key, value in config.items()
    }
    return config | {"detector": detectors}


def as_yaml(parts: list[Composed], resolves: bool) -> str:
    """Each detector's config stands under its name. A key that is swept has the list of its values."""
    grids = [[DetectorGrid(part, name) for name in part.detectors] for part in parts]
    check_keys(parts, [grid for own in grids for grid in own])
    configs = [_config_of(part, own, resolves) for part, own in zip(parts, grids, strict=True)]
    return yaml.safe_dump_all(configs, sort_keys=False, allow_unicode=True, default_flow_style=False)
