"""Running the networks on a batch: from views to surfaces, all on one device."""

from typing import NamedTuple

import torch
from torch import Tensor

from spovt_model.geometry.frames import Pose
from spovt_model.networks.inputs import Views
from spovt_model.networks.model import Model
from spovt_model.networks.spovt import Code

_TOLERATED_ERROR = 0.04  # of the diagonal: the expected error at which confidence halves


class Prediction(NamedTuple):
    """The networks' answer, in the object frame."""

    pose: Tensor  # (B, 7) centre, size and yaw
    centers: Tensor  # (B, S, 3) of the surfels
    tangents: Tensor  # (B, S, 2, 3)
    parts: Tensor  # (B, S)
    trusted: Tensor  # (B, tokens, 3) input points that are no outliers
    trusted_parts: Tensor  # (B, tokens)
    confidence: Tensor  # (B,)


def estimate(model: Model, views: Views) -> tuple[Tensor, Tensor]:
    """Poses as in `Prediction`, and the probability (B,) that each front is right."""
    guess = model.estimate_pose(views, model.sample(views))
    return _flat(guess.pose()), guess.front_probability()


def encode(model: Model, views: Views, known: Pose) -> tuple[Code, Pose]:
    """Estimate each pose for which `known` has no size, then label and encode."""
    sample = model.sample(views)
    pose = known.where(known.size[:, 0] > 0, model.estimate_pose(views, sample).pose())
    return model.encode(views, sample, pose).code, pose


def decode(model: Model, code: Code, pose: Pose, shifts: Tensor) -> Prediction:
    """One decoding pass for each of `shifts` (B, passes, latent)."""
    passes = [model.spovt.decode(code, shift) for shift in shifts.unbind(1)]
    centers, tangents, logits = (
        torch.cat(field, 1) for field in zip(*(one.surface for one in passes), strict=True)
    )
    error = passes[0].log_error.exp() / _TOLERATED_ERROR
    confidence = passes[0].genuine_logit.sigmoid() / (1 + error.square())
    tokens = code.tokens
    return Prediction(
        _flat(pose), centers, tangents, logits.argmax(2), tokens.points, tokens.parts, confidence
    )


def predict(model: Model, views: Views, known: Pose, shifts: Tensor) -> Prediction:
    """Estimate the pose, label, encode and decode."""
    return decode(model, *encode(model, views, known), shifts)


def predict_in_boxes(model: Model, views: Views, pose: Pose, shifts: Tensor) -> Prediction:
    """`predict` without the pose network, for when all poses are known."""
    return decode(model, model.encode(views, model.sample(views), pose).code, pose, shifts)


def _flat(pose: Pose) -> Tensor:
    return torch.cat([pose.center, pose.size, pose.yaw[:, None]], 1)
