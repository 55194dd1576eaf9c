"""Pictures of part-labelled clouds."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from spovt_model.files import atomic
from spovt_model.palette import PART_COLORS

Cloud = tuple[NDArray[np.floating], NDArray[np.integer] | None]
"""Points (N, 3) with z up, and their parts or None."""


def camera(azimuth: float = 35, elevation: float = 22) -> NDArray[np.float64]:
    """Columns are right, up and towards the viewer, who stands at these angles in degrees."""
    a, e = np.radians([azimuth, elevation])
    toward = np.array([np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)])
    right = np.array([-np.sin(a), np.cos(a), 0])
    return np.column_stack([right, np.cross(toward, right), toward])


def cloud_grid(
    rows: Sequence[Sequence[Cloud]], titles: Sequence[str] | None = None, inches: float = 2.0
) -> Figure:
    """Draw rows of clouds from one direction. The last of a row sets that row's scale."""
    columns = max(map(len, rows))
    figure = Figure((inches * columns, inches * len(rows) + 0.3), layout="constrained")
    grid = figure.subplots(len(rows), columns, squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    for row, row_axes in zip(rows, grid, strict=True):
        seen = row[-1][0] @ camera()
        middle, reach = (seen.min(0) + seen.max(0)) / 2, 0.55 * np.ptp(seen, axis=0).max() + 1e-9
        for (points, parts), axes in zip(row, row_axes, strict=False):
            x, y, near = ((points @ camera() - middle) / reach).T
            order = near.argsort()
            colors = np.full((len(x), 3), 120) if parts is None else PART_COLORS[parts % 8]
            shaded = colors / 255 * (0.72 + 0.28 * near.clip(-1, 1))[:, None]
            dot = inches**2 * np.clip(1500 / len(x), 0.12, 1.2)
            axes.scatter(x[order], y[order], dot, shaded[order], linewidths=0, rasterized=True)
            axes.set(xlim=(-1, 1), ylim=(-1, 1), aspect="equal")
    for axes, title in zip(grid[0], titles or (), strict=False):
        axes.set_title(title, fontsize=10, parse_math=False)
    return figure


def draw_clouds(
    path: Path | str, rows: Sequence[Sequence[Cloud]], titles: Sequence[str] | None = None
) -> None:
    """Write `cloud_grid` to an image file."""
    with atomic(Path(path)) as draft:
        cloud_grid(rows, titles).savefig(draft, dpi=110)
