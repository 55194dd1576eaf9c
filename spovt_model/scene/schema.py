"""Settings that check themselves. One field gives a name, type, default, range and description."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any, Self


class SettingError(ValueError):
    """A setting is unknown or its value is wrong. The message starts with its name."""


@dataclass(frozen=True)
class Rule:
    """What a setting means and which values it takes. Its type is that of its default."""

    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = True  # whether a running node may change it

    def check(self, name: str, value: Any, default: Any) -> Any:
        """The value in the type of the default. Lists of numbers keep the default's length."""
        if isinstance(default, tuple):
            numbers = isinstance(default[0], float)
            if not isinstance(value, list | tuple) or (numbers and len(value) != len(default)):
                kind = f"{len(default)} numbers" if numbers else "strings"
                raise SettingError(f"{name} must be a list of {kind}, not {value!r}")
            return tuple(self.check(name, item, default[0]) for item in value)
        if isinstance(default, float) and type(value) is int:
            value = float(value)
        if not isinstance(value, type(default)) or (type(value) is bool) != (type(default) is bool):
            raise SettingError(f"{name} must be of type {type(default).__name__}, not {value!r}")
        if isinstance(value, float) and not math.isfinite(value):
            raise SettingError(f"{name} must be finite, not {value}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            low, high = self.limits
            raise SettingError(f"{name} must be from {low} to {high}, not {value}")
        if self.choices and value not in self.choices:
            raise SettingError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
        return value


def setting[T](default: T, description: str, **rule: Any) -> T:
    """A field of a `Settings` class. The keywords are those of `Rule`."""
    return field(default=default, metadata={"rule": Rule(description, **rule)})


@dataclass(frozen=True)
class Settings:
    """A frozen dataclass of settings and of groups of settings, addressed by dotted names."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            if rule := entry.metadata.get("rule"):
                value = rule.check(entry.name, getattr(self, entry.name), entry.default)
                object.__setattr__(self, entry.name, value)

    def entries(self, prefix: str = "") -> Iterator[tuple[str, Any, Rule]]:
        """The dotted name, value and rule of every setting."""
        for entry in fields(self):
            value = getattr(self, entry.name)
            if isinstance(value, Settings):
                yield from value.entries(f"{prefix}{entry.name}.")
            else:
                yield prefix + entry.name, value, entry.metadata["rule"]

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """A copy with new values, such as `{"completion.num_points": 4096}`."""
        known = [name for name, _, _ in self.entries()]
        values: dict[str, Any] = {}
        groups: dict[str, dict[str, Any]] = {}
        for name, value in changes.items():
            if name not in known:
                close = get_close_matches(name, known, n=1)
                hint = f"; did you mean {close[0]}?" if close else ""
                raise SettingError(f"{name} is not a parameter{hint}")
            group, _, rest = name.partition(".")
            if rest:
                groups.setdefault(group, {})[rest] = value
            else:
                values[name] = value
        for group, inner in groups.items():
            try:
                values[group] = getattr(self, group).updated(inner)
            except SettingError as error:
                raise SettingError(f"{group}.{error}") from None
        return replace(self, **values)
