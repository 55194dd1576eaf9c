"""The report's plots, as images that need no file."""

from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from spovt_model.palette import PART_COLORS
from spovt_ros.bag.evaluation.summary import MEASURES

BLUE, ORANGE, GREY = PART_COLORS[[0, 1, 7]] / 255
AGAINST_POINTS = ("cd_l1_cm", "f_score", "unseen_cm", "fidelity_cm")


def new_axes(across: str, upward: str) -> Axes:
    figure = Figure((5.2, 3.0))
    axes = figure.add_axes((0.14, 0.17, 0.82, 0.72), xlabel=across, ylabel=upward)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def as_url(axes: Axes) -> str:
    axes.set_ylim(bottom=0)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderpad=0)
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(image := BytesIO(), format="png", dpi=150)
    return "data:image/png;base64," + b64encode(image.getvalue()).decode()


def draw_plots(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The caption and the data URL of each plot that has something to show."""
    for name in AGAINST_POINTS:
        if rows := [row for row in report["by_object"] if name in row]:
            axes = new_axes("Measured points of the object", MEASURES[name].title)
            seen, dot = [row["points_seen"] for row in rows], np.clip(3000 / len(rows), 1, 12)
            for key, label, color in ((f"{name}_input", "input", GREY), (name, "completed", BLUE)):
                if key in rows[0]:
                    axes.scatter(seen, [row[key] for row in rows], dot, color=color, label=label)
            axes.set_xscale("log")
            axes.set_xlim(min(seen) / 1.5, max(seen) * 1.5)
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.xaxis.set_minor_formatter("")
            yield f"{MEASURES[name].title} of each object in each frame", as_url(axes)

    if rows := [row for row in report["by_object"] if "wobble_deg" in row]:
        axes = new_axes("Frame", MEASURES["wobble_deg"].title)
        for flips, label, color in ((0, "same front", BLUE), (100, "flipped", ORANGE)):
            kept = [row for row in rows if row["flips_percent"] == flips]
            frames, turns = ([row[key] for row in kept] for key in ("frame", "wobble_deg"))
            axes.scatter(frames, turns, 8, color=color, label=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        yield "Turn of each box since its last frame", as_url(axes)

    axes = new_axes("Frame", "Latency (ms)")
    totals = [frame["ms"]["total"] for frame in report["by_frame"]]
    axes.plot(totals, ".-", color=BLUE, linewidth=0.8, label="all stages")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    yield "Time from each frame's message to its output messages", as_url(axes)
