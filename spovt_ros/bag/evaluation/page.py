"""The HTML report: one file, which loads nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from numpy.typing import NDArray

from spovt_model.palette import PART_COLORS
from spovt_ros.bag.evaluation.evaluator import Scene
from spovt_ros.bag.evaluation.plots import draw_plots
from spovt_ros.bag.evaluation.summary import MEASURES
from spovt_ros.bag.evaluation.views import Points, View, thinned

TEMPLATES = Path(__file__).parents[1]
LAYER_POINTS = 30_000  # that the objects of a scene share, in each layer


def packed(points: Points, origin: Points, most: int, parts: NDArray | None = None) -> str:
    """Base64 of float32 rows of x, y, z and part, about an origin that keeps them precise."""
    rows = np.column_stack([points - origin, np.zeros(len(points)) if parts is None else parts])
    return b64encode(thinned(rows, most).astype("<f4").tobytes()).decode()


def object_data(view: View, origin: Points, most: int) -> dict[str, Any]:
    layers = {
        "measured": packed(view.measured, origin, most),
        "completed": packed(view.completed, origin, most, view.item.parts),
    }
    if view.truth:
        layers["truth"] = packed(view.truth[0], origin, most, view.truth[1])
    return {
        "name": f"{view.item.category} #{view.item.id}",
        "category": view.item.category,
        "parts": view.item.part_names,
        "center": (view.box.center - origin).tolist(),
        "radius": float(np.linalg.norm(view.box.size)) / 2,
        "layers": layers,
    }


def scene_data(scene: Scene) -> dict[str, Any]:
    origin = np.median([view.box.center for view in scene.views], axis=0)
    most = -(-LAYER_POINTS // len(scene.views))
    return {
        "name": f"Frame {scene.index}",
        "layers": {"background": packed(scene.background, origin, len(scene.background))},
        "objects": [object_data(view, origin, most) for view in scene.views],
    }


def render_page(report: dict[str, Any], scenes: Sequence[Scene]) -> str:
    """Every value is escaped, so a topic's or a file's name stays text."""
    loader = FileSystemLoader(TEMPLATES)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return environment.get_template("report.html").render(
        report=report,
        measures=MEASURES,
        plots=list(draw_plots(report)),
        viewer={"colors": PART_COLORS.tolist(), "scenes": [scene_data(s) for s in scenes]},
    )
