"""Draw the pictures of docs/editing.md with the shipped weights, from generated shapes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from spovt_model import Completer, Completion, Partial
from spovt_model.data.bank import ShapeBank
from spovt_model.data.generated import generated_shapes
from spovt_model.data.simulator import CLEAN
from spovt_model.editing import interpolate
from spovt_model.evaluation.cases import simulated_cases
from spovt_model.geometry.meshing import alpha_shape
from spovt_model.geometry.rotations import SHAPENET_AXES
from spovt_model.palette import PART_COLORS
from spovt_model.pictures import Cloud, camera, draw_clouds

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"
WEIGHTS = (0, 0.25, 0.5, 0.75, 1)


def views(category: str) -> list[Partial]:
    """Labelled views of generated shapes, from the fewest points to the most."""
    torch.manual_seed(0)
    bank = ShapeBank(generated_shapes([category], "test", 12), 32768, torch.device("cpu"))
    cases = sorted(simulated_cases(bank, category, CLEAN, True), key=lambda c: len(c.points))
    return [Partial(case.points, category, case.parts) for case in cases]


def having(part: int, wanted: bool, partials: list[Partial]) -> Partial:
    return [p for p in partials if (part in np.asarray(p.parts)) == wanted][-1]


def drawn(cloud: Partial | Completion) -> Cloud:
    parts = cloud.parts if isinstance(cloud, Completion) else None
    return np.asarray(cloud.points) @ SHAPENET_AXES, parts


def main() -> None:
    completer = Completer.pretrained()
    chairs, lamps, cars, tables = map(views, ("chair", "lamp", "car", "table"))
    armed, plain = having(3, True, chairs), having(3, False, chairs)

    def complete(partial: Partial, count: int = 8192, seed: int = 0) -> Completion:
        return completer.complete_batch([partial], count, canonical=True, seed=seed)[0]

    def steps(source: Partial, target: Partial, part: str | None) -> list[Cloud]:
        outs = interpolate(completer, source, target, WEIGHTS, part, 8192, canonical=True)
        return [*map(drawn, outs), drawn(complete(target))]

    titles = [*map(str, WEIGHTS), "target"]
    rows = [steps(armed, plain, None), steps(having(0, True, lamps), having(2, True, lamps), None)]
    draw_clouds(FOLDER / "interpolation.jpg", rows, titles)
    standing = [lamp for lamp in lamps if 0 in np.asarray(lamp.parts)]
    rows = [steps(armed, plain, "arm"), steps(standing[-1], standing[0], "shade")]
    draw_clouds(FOLDER / "parts.jpg", rows, titles)

    counts = (2048, 16384, 300_000)
    rows = [[drawn(p), *(drawn(complete(p, n)) for n in counts)] for p in (cars[6], armed)]
    draw_clouds(FOLDER / "resolution.jpg", rows, ["input", *(f"{n:,}" for n in counts)])

    glimpse = replace(armed, points=np.asarray(armed.points)[:30], parts=None)
    row = [drawn(glimpse), *(drawn(complete(glimpse, seed=seed)) for seed in range(4))]
    draw_clouds(FOLDER / "seeds.jpg", [row], ["30 points", *(f"seed {n}" for n in range(4))])

    outs = [complete(p, 16384) for p in (cars[6], armed, tables[-1], lamps[-1])]
    figure = Figure((10, 2.6), layout="constrained")
    for out, axes in zip(outs, figure.subplots(1, len(outs)), strict=True):
        mesh = alpha_shape(out.points @ SHAPENET_AXES, out.parts)
        corners = (mesh.vertices @ camera())[mesh.triangles]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        light = abs(normals @ (0.3, 0.6, 0.74)) / np.linalg.norm(normals, axis=1)
        colors = PART_COLORS[mesh.parts[mesh.triangles[:, 0]]] / 255 * (0.4 + 0.6 * light[:, None])
        order = corners[..., 2].mean(1).argsort()
        faces = PolyCollection(list(corners[order, :, :2]), color=colors[order].clip(0, 1), lw=0.3)
        axes.add_collection(faces)
        axes.set(aspect="equal", xlim=(-0.5, 0.5), ylim=(-0.5, 0.5))
        axes.set_axis_off()
    figure.savefig(FOLDER / "meshes.jpg", dpi=110)


if __name__ == "__main__":
    main()
