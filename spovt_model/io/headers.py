"""The names of a text file's columns."""

import csv
import re
from collections.abc import Sequence

_UNITS = {
    "m": "m|met(er|re)s?",
    "cm": "cm|centimet(er|re)s?",
    "mm": "mm|millimet(er|re)s?",
    "in": "in|inch(es)?",
    "ft": "ft|feet",
}
_AXES = {"x": "x|easting|east", "y": "y|northing|north", "z": "z|elevation|height|altitude|up"}
_GAP = r"[\s_.:/()\[\]-]*"
_AXIS = re.compile(
    rf"(?:(?:pos|position|points?|coord|coordinate){_GAP})?(?P<axis>{'|'.join(_AXES.values())})"
    rf"{_GAP}(?:(?:pos|position|coord|coordinate){_GAP})?(?P<unit>{'|'.join(_UNITS.values())})?{_GAP}",
    re.IGNORECASE,
)
_PARAVIEW = {f"Points{mark}{at}": axis for at, axis in enumerate("xyz") for mark in ":_"}


def header_names(preamble: Sequence[str], separator: str | None, width: int) -> list[str] | None:
    """The `width` names in the last line of `preamble` that has x, y and z, if there is one."""
    for line in reversed(preamble):
        names = _names(line, separator)
        if not {_axis(name) for name in names} >= set("xyz"):
            continue
        if len(names) >= width and not any(names[width:]):
            return names[:width]
        if separator and separator in line:  # else it may be a title that mentions x, y and z
            raise ValueError(
                f"its header has {len(names)} names and its rows have {width} values:"
                " name the columns with --columns, or part decimal commas by semicolons"
            )
    last = next((line for line in reversed(preamble) if line.strip()), "")
    names = _names(last, separator)
    titled = len(names) == width and all(re.search(r"[^\W\d_]", name) for name in names)
    some_axes = sum(_axis(name) is not None for name in names) > 1
    if titled and (some_axes or (separator and separator in last and width > 3)):
        raise ValueError(
            f"its columns {', '.join(names)} do not include x, y and z: name them with --columns"
        )
    return None


def axes_and_unit(names: Sequence[str]) -> tuple[list[str], str | None]:
    """Rename the coordinates to x, y and z. Also gives their unit, as in `X (mm)`."""
    renamed = [name or f"column{at + 1}" for at, name in enumerate(names)]
    units = set()
    for axis in "xyz":
        fits = [at for at, name in enumerate(names) if _axis(name) == axis]
        fits = [at for at in fits if _match(names[at])["axis"].lower() == axis] or fits
        if len(fits) > 1:
            raise ValueError(f"it has {len(fits)} columns for {axis}: name them with --columns")
        renamed[fits[0]] = axis
        units.add(_key(_UNITS, _match(names[fits[0]])["unit"]))
    if len(units := units - {None}) > 1:
        raise ValueError(f"x, y and z are in different units: {', '.join(names)}")
    return renamed, next(iter(units), None)


def _names(line: str, separator: str | None) -> list[str]:
    """A header's cells. It may be a comment, and have another separator than the rows."""
    line = line.lstrip("#/% ")[:10_000]
    for mark in filter(None, (separator, *";\t|,")):
        if mark in line:
            return [cell.strip(' \t"') for cell in next(csv.reader([line], delimiter=mark))]
    return [name.strip('"') for name in re.findall(r'"[^"]*"|\S+(?: [(\[]\S+[)\]])?', line)]


def _match(name: str) -> dict[str, str]:
    match = _AXIS.fullmatch(_PARAVIEW.get(name, name))
    return match.groupdict("") if match else {"axis": "", "unit": ""}


def _axis(name: str) -> str | None:
    return _key(_AXES, _match(name)["axis"])


def _key(patterns: dict[str, str], word: str) -> str | None:
    return next((key for key, p in patterns.items() if re.fullmatch(p, word, re.IGNORECASE)), None)
