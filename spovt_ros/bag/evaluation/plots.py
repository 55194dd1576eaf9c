"""The report's plots, as images that need no file."""

from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spovt_model.palette import PART_COLORS
from spovt_ros.bag.evaluation.summary import MEASURES

BLUE, ORANGE, GREY = PART_COLORS[[0, 1, 7]] / 255
AGAINST_POINTS = ("cd_l1_cm", "f_score", "unseen_cm", "fidelity_cm")


def new_axes(across: str, upward: str) -> Axes:
    figure = Figure((5.2, 3.0))
    axes = figure.add_axes((0.14, 0.17, 0.83, 0.79), xlabel=across, ylabel=upward)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def as_url(axes: Axes) -> str:
    axes.set_ylim(bottom=0)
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
            axes.legend(loc="upper right")
            yield f"{MEASURES[name].title} of each object in each frame", as_url(axes)

    if rows := [row for row in report["by_object"] if "wobble_deg" in row]:
        axes = new_axes("Frame", MEASURES["wobble_deg"].title)
        for flips, label, color in ((0, "same front", BLUE), (100, "flipped", ORANGE)):
            kept = [row for row in rows if row["flips_percent"] == flips]
            frames, turns = ([row[key] for row in kept] for key in ("frame", "wobble_deg"))
            axes.scatter(frames, turns, 8, color=color, label=label)
        axes.legend(loc="upper right")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        yield "Turn of each box since its last frame", as_url(axes)

    axes = new_axes("Frame", "Latency (ms)")
    axes.plot([frame["ms"]["total"] for frame in report["by_frame"]], ".-", color=BLUE, lw=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    yield "Time from each frame's message to its output messages", as_url(axes)
