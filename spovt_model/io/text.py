"""Text files with a point on each line. NumPy reads the numbers; this finds their layout."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from spovt_model.io.cloud import MAX_POINTS, Cloud, check_count, column_names
from spovt_model.io.headers import axes_and_unit, header_names

_SEPARATORS = (";", "\t", "|", ",", None)  # None is any white space
_SAMPLE = 200  # lines that decide the layout
_MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-")
_NOT_A_ROW = re.compile(r"\s*(#|//|%|[\s,;|\"=-]*$|\d+[\s,;|]*$)")
"""A comment, an empty row, a rule or a count of points."""
_GROUPED = re.compile(r"\s*[-+]?\d{1,3}(?:(?:[,']\d{3})+\.\d+|(?:\.\d{3})+,\d+)\s*")
"""A number with thousands separators: refused, but its column must not pass for text."""


@dataclass(frozen=True)
class Layout:
    """How the lines of a file are cut into cells, and which cells are numbers."""

    separator: str | None
    width: int
    numeric: tuple[int, ...]


def read_text(path: Path, columns: Sequence[str]) -> Cloud:
    text = normalize("NFKC", path.read_text("utf-8-sig", "replace")).replace("\N{MINUS SIGN}", "-")
    if (breaks := text.count("\n")) > MAX_POINTS + _SAMPLE:
        check_count(breaks)
    lines = text.split("\n")
    used = [number for number, line in enumerate(lines) if not _NOT_A_ROW.match(line)]
    layout = _common_layout([lines[number] for number in used[:_SAMPLE]])
    first = next(at for at, number in enumerate(used) if _is_row(lines[number], layout))
    preamble = lines[: used[first]]
    repeats = set(preamble)  # files joined end to end repeat their header
    used = [number for number in used[first:] if lines[number] not in repeats]

    header = None if columns else header_names(preamble, layout.separator, layout.width)
    if header:
        header, unit = axes_and_unit(header)
        wanted = {*layout.numeric, *(header.index(axis) for axis in "xyz")}
        layout = replace(layout, numeric=tuple(sorted(wanted)))
    values = _numbers(lines, used, layout)
    if header:
        names = [header[column] for column in layout.numeric]
    else:
        if not columns and _is_numbered(values):
            columns = ("index", "x", "y", "z")
        names, unit = column_names(len(layout.numeric), columns), None
    cloud = Cloud.from_columns(dict(zip(names, values.T, strict=True)))
    axes = [at for at, name in zip(layout.numeric, names, strict=True) if name not in cloud.fields]
    sample = [lines[number] for number in used[:_SAMPLE]]
    _check_grouping(_numeric_cells(sample, replace(layout, numeric=tuple(axes))))
    return replace(cloud, unit=unit)


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in line.split()]
    if '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _layout(line: str, separator: str | None) -> Layout:
    cells = _cells(line, separator)
    numeric = (at for at, c in enumerate(cells) if _number(c) is not None or _GROUPED.fullmatch(c))
    return Layout(separator, len(cells), tuple(numeric))


def _common_layout(lines: Sequence[str]) -> Layout:
    """The layout of most lines. A line is cut at the first separator that gives three numbers."""
    votes = Counter[Layout]()
    for line in reversed(lines):  # a tie goes to the later line, as titles come first
        layouts = (_layout(line, separator) for separator in _SEPARATORS)
        if layout := next((one for one in layouts if len(one.numeric) >= 3), None):
            votes[layout] += 1
    if not votes:
        raise ValueError("no line has three plain numbers, or it is not saved as UTF-8 text")
    return votes.most_common(1)[0][0]


def _is_row(line: str, layout: Layout) -> bool:
    """Whether a line near the top is data, sound or not, and no title or header."""
    cells = [cell.strip() for cell in _cells(line, layout.separator)]
    if layout.separator == "," and [c for c in cells if c][:3] == ["0", "1", "2"]:
        return False  # what pandas calls unnamed columns
    found = set(_layout(line, layout.separator).numeric)
    fractions = sum(not cells[at].isdigit() for at in found)
    if len(cells) == layout.width and (found >= set(layout.numeric) or fractions >= 2):
        return True
    return len(found) >= 2 and all(
        at in found or at not in layout.numeric or cell.lower() in _MISSING
        for at, cell in enumerate(cells)
    )


def _numbers(lines: list[str], used: list[int], layout: Layout) -> NDArray[np.float64]:
    """(rows, numeric columns). An empty cell is NaN; anything else but a number is an error."""
    rows = [lines[number] for number in used]
    if layout.separator != ",":
        text = "\n".join(rows)
        if "," in text and "." not in text:
            rows = text.replace(",", ".").split("\n")
    # Other columns are read as well, so that a line with more or fewer cells is noticed.
    unused = set(range(layout.width)) - set(layout.numeric)
    ignored: dict[int | str, Callable[[str], int]] = dict.fromkeys(unused, len)
    try:
        values = np.loadtxt(
            rows, delimiter=layout.separator, converters=ignored, quotechar='"', ndmin=2
        )
        if values.shape == (len(rows), layout.width):
            return values[:, layout.numeric]
    except ValueError:
        pass
    points = any("." in cell for cell in _numeric_cells(rows[:_SAMPLE], layout))
    return np.array([_row(lines[number], number + 1, layout, points) for number in used])


def _numeric_cells(rows: Sequence[str], layout: Layout) -> list[str]:
    cut = (_cells(row, layout.separator) for row in rows)
    return [cells[at] for cells in cut for at in layout.numeric if at < len(cells)]


def _row(line: str, number: int, layout: Layout, decimal_points: bool) -> list[float]:
    """One line's numbers. This is the slow way, which can say what is wrong and where."""
    cells = _cells(line, layout.separator)
    if any(cell.strip() for cell in cells[layout.width :]) or len(cells) <= layout.numeric[-1]:
        raise ValueError(f"line {number} has {len(cells)} values, and the others {layout.width}")
    values = []
    for cell in (cells[at].strip() for at in layout.numeric):
        if decimal_points and "," in cell:
            raise ValueError(
                f"line {number} has {cell[:40]!r} in a file with decimal points:"
                " save it with one decimal mark and no thousands separators"
            )
        if (value := np.nan if cell.lower() in _MISSING else _number(cell)) is None:
            raise ValueError(f"line {number} has {cell[:40]!r} where a number belongs")
        values.append(value)
    return values


def _check_grouping(coordinates: Sequence[str]) -> None:
    """Refuse 1,234 beside 987, where no other coordinate shows that the mark is a decimal one."""
    cells = [cell.strip().lstrip("+-") for cell in coordinates]
    grouped = [cell for cell in cells if re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell)]
    whole = [cell for cell in cells if re.fullmatch(r"\d{1,3}", cell)]
    if grouped and len(grouped + whole) == len(cells) and any(len(cell) == 3 for cell in whole):
        raise ValueError(
            f"{grouped[0]!r} may be a fraction or have a thousands separator: save it without those"
        )


def _is_numbered(values: NDArray[np.float64]) -> bool:
    """Whether the first of four or more columns numbers the points, as surveyors do."""
    whole = (values[:, :4] == values[:, :4].round()).all(0)
    rising = len(values) > 2 and (np.diff(values[:, 0]) > 0).all()
    return bool(len(whole) == 4 and whole[0] and rising and not whole[1:].all())
