"""Scores on fixed, simulated views of the validation shapes. They choose the model to keep."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import tree_map

from spovt_model.data.bank import ShapeBank
from spovt_model.data.simulator import CLEAN, Conditions, Example, Simulator
from spovt_model.geometry.frames import Pose
from spovt_model.geometry.neighbours import gather, nearest
from spovt_model.geometry.sampling import quasi_random
from spovt_model.networks.model import Model
from spovt_model.pictures import Cloud
from spovt_model.training.losses import distance_to
from spovt_model.training.objective import working_pose

_KINDS = {"canonical": CLEAN, "sensor": replace(Conditions(), deformed=0, labelled=0, odd_size=0)}


class Validation:
    def __init__(self, bank: ShapeBank, model: Model, views: int) -> None:
        """Make `views` views of each kind and category, the same in every run."""
        device = bank.count.device
        self.examples: dict[tuple[str, str], Example] = {}
        for kind, conditions in _KINDS.items():
            simulator = Simulator(bank, conditions, model.config.input_points)
            for group, name in enumerate(model.categories):
                index = bank.first[group] + torch.arange(views, device=device) % bank.count[group]
                canonical = torch.full((views,), kind == "canonical", device=device)
                self.examples[kind, name] = simulator(
                    index, torch.full_like(index, group), canonical
                )

    @torch.no_grad()
    def __call__(self, model: Model) -> tuple[dict[str, float], list[list[Cloud]]]:
        """Scores by name, and rows of input, output and truth to draw.

        `score` is the geometric mean, over kinds of view and categories, of CD-L2.
        """
        scores, rows = defaultdict(list), []
        for (kind, name), example in self.examples.items():
            figures, row = _score(model, example)
            rows.append(row)
            for figure, value in figures.items():
                if kind == "sensor" or not figure.startswith("pose"):
                    scores[f"{kind}/{figure}"].append(value)
                    scores[f"{kind}_{name}/{figure}"].append(value)
        means = {name: float(np.mean(values)) for name, values in scores.items()}
        logs = np.log([value for kind in _KINDS for value in scores[f"{kind}/cd_l2"]])
        return means | {"score": float(np.exp(logs.mean()))}, rows


def _score(model: Model, example: Example) -> tuple[dict[str, float], list[Cloud]]:
    views, true_pose = example.views, example.pose
    sample = model.sample(views)
    estimate = model.estimate_pose(views, sample).pose()
    pose = working_pose(estimate, example, genuine=torch.zeros_like(views.canonical))
    code, _ = model.encode(views, sample, pose)
    half = torch.full((len(sample), model.config.latent), 0.5, device=sample.device)
    surface = model.spovt.decode(code, half).surface

    count = surface.centers.shape[1]
    draws = max(example.truth.shape[1] // count, 1)
    uv = quasi_random(count * draws, half[:, :2]).unflatten(1, (count, draws)).transpose(1, 2)
    points, parts = surface.sample(uv).flatten(1, 2), surface.part_logits.argmax(2).repeat(1, draws)
    truth = pose.to_object(example.truth)
    match = nearest(points, truth)
    unit = (pose.scale() / true_pose.scale())[:, None]
    there = (points - gather(truth, match)).norm(dim=2) * unit
    back = distance_to(truth, points) * unit
    precision, recall = (there < 0.01).float().mean(1), (back < 0.01).float().mean(1)
    figures = {
        "cd_l2": 1e4 * (there.square().mean(1) + back.square().mean(1)),
        "cd_l1": 500 * (there.mean(1) + back.mean(1)),
        "f_score": 2 * precision * recall / (precision + recall + 1e-9),
        "part_accuracy": (parts == example.truth_parts.gather(1, match)).float(),
    } | _pose_figures(estimate, true_pose)
    clouds = (
        (pose.to_object(views.points), example.true_parts),
        (points, parts),
        (truth, example.truth_parts),
    )
    row = list(tree_map(lambda x: x[0].cpu().numpy(), clouds))
    return {name: values.mean().item() for name, values in figures.items()}, row


def _pose_figures(estimate: Pose, truth: Pose) -> dict[str, Tensor]:
    cosine = (estimate.yaw - truth.yaw).cos()
    return {
        "pose_axis_degrees": cosine.abs().clamp(max=1).acos().rad2deg(),
        "pose_front_right": (cosine > 0).float(),
        "pose_center": (estimate.center - truth.center).norm(dim=1) / truth.scale(),
        "pose_size": (estimate.scale() / truth.scale()).log().abs(),
    }
