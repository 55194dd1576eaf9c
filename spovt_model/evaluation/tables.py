"""Tables with a column for each category, as Markdown."""

from collections.abc import Mapping

Row = Mapping[str, float | None]


def table(title: str, rows: Mapping[str, Row]) -> str:
    """A last column holds the mean over the categories that have a figure."""
    columns = list(next(iter(rows.values())))
    lines = [[title, *columns, "mean"], ["---", *["---:"] * (len(columns) + 1)]]
    for name, row in rows.items():
        known = [value for value in row.values() if value is not None]
        values = [*row.values(), sum(known) / len(known) if known else None]
        lines.append(
            [name, *("-" if value is None else f"{value:#.3g}".rstrip(".") for value in values)]
        )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
