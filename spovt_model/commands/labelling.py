"""Deciding from a file's fields, and from the options, where its objects are."""

import numpy as np
from numpy.typing import NDArray

from spovt_model.commands.file_options import ObjectOptions, SceneOptions
from spovt_model.io import Cloud
from spovt_model.scene.labels import integers
from spovt_model.scene.settings import LabelSettings

CLASS_FIELDS = ("label", "labels", "class", "class_id", "classification", "semantic", "ObjTag")
INSTANCE_FIELDS = ("instance", "instance_id", "object_id", "ObjIdx")
_SEMANTIC_KITTI = LabelSettings()


def choose_labels(cloud: Cloud, options: ObjectOptions) -> LabelSettings:
    """Labels whose meaning is not stated are never guessed at, other than SemanticKITTI's."""
    category, parts = options.category, field_named(cloud, options.part_field)
    if isinstance(options, SceneOptions) and (scene := _scene_labels(cloud, options, parts)):
        return scene
    if not options.one_object:
        for name in (cloud.find(*CLASS_FIELDS), cloud.find(*INSTANCE_FIELDS)):
            if name and name != parts and len(values := np.unique(cloud.fields[name])) > 1:
                scenes = f"--classes N={category or 'CATEGORY'}, --instance-field {name}, "
                raise ValueError(
                    f"its field {name} has {len(values):,} values: say what they are with"
                    f" {scenes * isinstance(options, SceneOptions)}--part-field {name}"
                    " or --one-object"
                )
    if not category:
        raise ValueError("say what the object is with --category")
    return LabelSettings(encoding="none", category=category, part_field=parts)


def _scene_labels(cloud: Cloud, options: SceneOptions, parts: str) -> LabelSettings | None:
    instances = field_named(cloud, options.instance_field)
    field = field_named(cloud, options.label_field) or cloud.find(*CLASS_FIELDS)
    if options.classes:
        if not all("=" in entry for entry in options.classes):
            raise ValueError("--classes takes entries like 10=car")
        instances = instances or cloud.find(*INSTANCE_FIELDS) or ""
        if any(entry.startswith("#") for entry in options.classes):
            encoding, field = "color", field_named(cloud, options.label_field or "rgb")
        elif field is None:
            raise ValueError(f"name its classes' field with --label-field: {_listing(cloud)}")
        else:
            encoding = "packed" if not instances and is_packed(cloud, field) else "class"
        return LabelSettings(encoding, field, instances, parts, options.classes)
    if options.one_object:
        return None
    if instances:
        if not options.category:
            raise ValueError("say what the instances are with --category")
        return LabelSettings("instance", instances, part_field=parts, category=options.category)
    if field and field != parts and is_semantic_kitti(cloud, field):
        if options.category not in (None, *_SEMANTIC_KITTI.class_categories.values()):
            raise ValueError(
                f"its labels are SemanticKITTI's, which has no {options.category}:"
                " choose other classes with --classes"
            )
        return LabelSettings(field=field, part_field=parts)
    return None


def is_packed(cloud: Cloud, field: str) -> bool:
    """Whether a field looks like class + (instance << 16). Without instances, both read alike."""
    labels = integers(cloud.fields[field], field)
    return cloud.semantic_kitti or bool(labels.max(initial=0) > 0xFFFF)


def is_semantic_kitti(cloud: Cloud, field: str) -> bool:
    if cloud.semantic_kitti:
        return True
    labels = integers(cloud.fields[field], field).astype(np.int64)
    named = labels[labels > 0xFFFF] & 0xFFFF
    return bool(np.isin(named, list(_SEMANTIC_KITTI.class_categories)).any())


def label_columns(cloud: Cloud) -> dict[str, NDArray]:
    """The fields, with any colours packed into `rgb` as PCL has them."""
    channels = [cloud.find(*names) for names in (("red", "r"), ("green", "g"), ("blue", "b"))]
    if packed := cloud.find("rgb", "rgba"):
        return cloud.fields | {"rgb": cloud.fields[packed]}
    if not all(channels):
        return cloud.fields
    with np.errstate(invalid="ignore"):
        red, green, blue = (cloud.fields[name].astype(np.uint32) for name in channels if name)
    return cloud.fields | {"rgb": red << 16 | green << 8 | blue}


def field_named(cloud: Cloud, name: str | None) -> str:
    """The field that an option names, or the empty string where the option is unset."""
    if name is None:
        return ""
    if found := cloud.find(name) or (name in label_columns(cloud) and name):
        return found
    raise ValueError(f"it has no field {name}: {_listing(cloud)}")


def _listing(cloud: Cloud) -> str:
    return f"its fields are {' '.join(['x y z', *cloud.fields])}"
