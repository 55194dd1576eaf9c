"""The settings of the scene pipeline. Their dotted names are also the node's parameters."""

import re
from dataclasses import dataclass
from functools import cached_property

from spovt_model.objects import LOW_CONFIDENCE
from spovt_model.scene.schema import SettingError, Settings, setting

CLASS_ENTRY = re.compile(
    r"\s*(?:#(?P<color>[0-9a-fA-F]{6})|(?P<number>\d+))\s*=\s*(?P<name>\S.*?)\s*"
)


@dataclass(frozen=True)
class LabelSettings(Settings):
    encoding: str = setting(
        "packed",
        "What the label field holds. packed: class + (instance << 16). class: a class number. "
        "color: a class colour. instance: an instance of labels.category. "
        "none: there is no label, and the cloud is one object of labels.category.",
        choices=("packed", "class", "color", "instance", "none"),
    )
    field: str = setting("label", "The field with the labels. A label image takes its place.")
    instance_field: str = setting(
        "", "The field with instance ids, beside a class or a colour. Empty: cluster the classes."
    )
    part_field: str = setting(
        "", "The field with part indices; 255 or below 0 is unknown. Empty: the model labels parts."
    )
    classes: tuple[str, ...] = setting(
        ("10=car", "252=car"), "The classes to complete, as NUMBER=category or #RRGGBB=category."
    )
    category: str = setting("car", "The category where the labels have no classes.")
    no_instance: int = setting(
        0,
        "The instance id of points that belong to none. They are clustered if they have a class, "
        "and ignored if not. -1: every id is an object.",
        limits=(-1, 2**32 - 1),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.class_categories:
            raise SettingError("classes is empty")

    @cached_property
    def class_categories(self) -> dict[int, str]:
        """The category of each class in `classes`. A colour's class is the number 0xRRGGBB."""
        categories: dict[int, str] = {}
        for entry in self.classes:
            if not (match := CLASS_ENTRY.fullmatch(entry)):
                raise SettingError(f"classes: {entry!r} is not like 10=car or #00008e=car")
            number = int(match["color"], 16) if match["color"] else int(match["number"])
            if number >= 2**32:
                raise SettingError(f"classes: the number in {entry!r} needs more than 32 bits")
            if categories.setdefault(number, match["name"]) != match["name"]:
                raise SettingError(f"classes: {entry!r} gives its class a second category")
        return categories

    @property
    def has_classes(self) -> bool:
        return self.encoding not in ("instance", "none")


@dataclass(frozen=True)
class ClusteringSettings(Settings):
    distance: float = setting(
        0.7,
        "A horizontal gap of about this many metres separates two objects.",
        limits=(0.001, 100.0),
    )
    min_points: int = setting(5, "A cluster with fewer points is noise.", limits=(1, 1_000_000))


@dataclass(frozen=True)
class CompletionSettings(Settings):
    num_points: int = setting(2048, "Points of a completed object.", limits=(64, 1_000_000))
    min_points: int = setting(
        30, "An object with fewer points is passed on as measured.", limits=(3, 1_000_000)
    )
    min_confidence: float = setting(
        LOW_CONFIDENCE,
        "An object with a lower confidence is passed on as measured.",
        limits=(0.0, 1.0),
    )
    seed: int = setting(0, "Picks one of the plausible completions.", limits=(0, 2**31 - 1))


@dataclass(frozen=True)
class TrackingSettings(Settings):
    enabled: bool = setting(True, "Keep ids, headings and sizes steady from cloud to cloud.")
    max_age: float = setting(
        2.0, "Seconds after which an unseen object is forgotten.", limits=(0.0, 3600.0)
    )
    max_speed: float = setting(
        50.0,
        "The fastest, in m/s, that an object known by its instance id moves past the sensor.",
        limits=(0.0, 1000.0),
    )
    refresh: int = setting(
        2,
        "Objects that go through the networks in each cloud, at the least. "
        "The others keep their last surface while it fits.",
        limits=(0, 100_000),
    )


@dataclass(frozen=True)
class LimitSettings(Settings):
    points: int = setting(10_000_000, "A cloud with more points is refused.", limits=(1, 2**31 - 1))
    objects: int = setting(1000, "A cloud with more objects is refused.", limits=(1, 100_000))


@dataclass(frozen=True)
class SceneSettings(Settings):
    labels: LabelSettings = LabelSettings()
    clustering: ClusteringSettings = ClusteringSettings()
    completion: CompletionSettings = CompletionSettings()
    tracking: TrackingSettings = TrackingSettings()
    limits: LimitSettings = LimitSettings()
