"""The parameter files in config/, and which of them suits a cloud."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from spovt_model.scene import read_labels
from spovt_model.scene.cropping import wanted_rows
from spovt_model.scene.labels import FieldError
from spovt_ros.clouds import columns, positions
from spovt_ros.parameters import Parameters

FOLDER = Path(__file__).parent / "config"
ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides")


def preset_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def preset_path(preset: str | Path) -> Path:
    """The file of a shipped preset, given its name, or else `preset` itself as a path."""
    path = FOLDER / f"{preset}.yaml" if preset in preset_names() else Path(preset).expanduser()
    if not path.is_file():
        raise ValueError(f"{preset} is neither a file nor a preset: {', '.join(preset_names())}")
    return path


def without_ros_own(values: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the parameters that ROS gives every node."""
    return {name: value for name, value in values.items() if name.split(".")[0] not in ROS_OWN}


def load_preset(preset: str | Path, overrides: Mapping[str, Any] | None = None) -> Parameters:
    """The parameters in a preset or a ROS 2 parameter file, then `overrides` by dotted name."""
    path = preset_path(preset)
    try:
        document = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
    values = {}
    for key, value in flatten(document):
        node, found, name = key.partition(".ros__parameters.")
        if found and node.replace(".", "/").split("/")[-1] in ("**", "*", "completion_node"):
            values[name] = value
    if not values:
        raise ValueError(f"{path} has no ros__parameters under /** or completion_node")
    return Parameters().updated(without_ros_own(values) | dict(overrides or {}))


def flatten(tree: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(tree, dict):
        for key, value in tree.items():
            yield from flatten(value, f"{prefix}.{key}" if prefix else str(key))
    else:
        yield prefix, tree


@cache
def cloud_presets() -> dict[str, Parameters]:
    presets = {name: load_preset(name) for name in preset_names()}
    return {name: p for name, p in presets.items() if not p.input.label_image}


def fitting_presets(cloud: NDArray[np.void]) -> list[str]:
    """The presets that can read a decoded cloud, the one that finds most points in it first.

    `single_object` comes only where no other fits, since it takes any cloud.
    """
    found = {}
    for name, preset in cloud_presets().items():
        if preset.labels.encoding != "none":
            try:
                labelled = read_labels(positions(cloud), columns(cloud), preset.labels)
            except FieldError:
                continue
            found[name] = len(wanted_rows(labelled, preset))
    return sorted(found, key=lambda name: -found[name]) or ["single_object"]
