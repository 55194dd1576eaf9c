"""The paper's equations, and the pose network's loss. Each gives one value for each object."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from spovt_model.geometry.frames import Pose
from spovt_model.geometry.neighbours import gather, nearest
from spovt_model.networks.layers import one_hot
from spovt_model.networks.pose import AXIS_BINS, QUARTER, PoseEstimate

_APART = 16.0  # shift between parts that keeps their nearest neighbours to themselves


def length(vectors: Tensor) -> Tensor:
    """The Euclidean norm over the last axis, with a finite gradient at zero."""
    return (vectors.square().sum(-1) + 1e-12).sqrt()


def distance_to(queries: Tensor, points: Tensor) -> Tensor:
    """Equation 3: (B, Q) distance from each of `queries` (B, Q, 3) to `points` (B, N, 3)."""
    return length(queries - gather(points, nearest(queries, points)))


def kl_divergence(mean: Tensor, log_variance: Tensor, parts: Tensor, part_count: int) -> Tensor:
    """Equation 1: KL to a standard normal, averaged in each of `parts` (B, N) and summed."""
    each = 0.5 * (mean.square() + log_variance.exp() - log_variance - 1).sum(2)
    member = one_hot(parts, part_count)
    return ((each[..., None] * member).sum(1) / member.sum(1).clamp(min=1)).sum(1)


def chamfer(points: Tensor, truth: Tensor) -> Tensor:
    """Equation 2."""
    return distance_to(points, truth).mean(1) + distance_to(truth, points).mean(1)


def gated_chamfer(joined: Tensor, displacements: Tensor, truth: Tensor) -> Tensor:
    """Equation 4: points that were already near the truth are asked to stay where they were."""
    refined = joined + displacements
    after = distance_to(refined, truth)
    far = distance_to(joined, truth) >= after.mean(1, keepdim=True)
    return after.where(far, length(displacements)).mean(1) + distance_to(truth, refined).mean(1)


def part_chamfer(points: Tensor, parts: Tensor, truth: Tensor, truth_parts: Tensor) -> Tensor:
    """Equation 2 between points of the same part. A part that one side lacks counts as zero."""
    points, truth = points + _APART * parts[..., None], truth + _APART * truth_parts[..., None]
    both = distance_to(points, truth), distance_to(truth, points)
    there, back = ((d * (d < _APART / 2)).mean(1) for d in both)
    return there + back


def reconstruction(points: Tensor, target: Tensor) -> Tensor:
    """The mean squared error of equation 5."""
    return (points - target).square().mean((1, 2))


def ratio_loss(ratios: Tensor, truth: Tensor) -> Tensor:
    """The L2 distance between part shares (B, M)."""
    return length(ratios - truth)


def pose_loss(estimate: PoseEstimate, truth: Pose) -> Tensor:
    """Cross-entropy for the heading's bin and side; distances for the rest, in the object frame."""
    bins = torch.arange(AXIS_BINS, device=truth.yaw.device) * (QUARTER / AXIS_BINS)
    closeness = (4 * ((truth.yaw - estimate.bearing)[:, None] - bins)).cos()
    axis = F.cross_entropy(estimate.axis_logits, (10 * closeness).softmax(1), reduction="none")

    error = truth.yaw - estimate.axis
    quarters = (error.detach() / QUARTER).round()
    side = F.cross_entropy(estimate.side_logits, quarters.long() % 4, reduction="none")
    residual = (error - quarters * QUARTER).abs().clamp(max=math.radians(20))

    pose, scale = estimate.facing(quarters.long()), truth.scale()[:, None]
    center = ((pose.center - truth.center) / scale).abs().sum(1)
    size = ((pose.size + 0.05 * scale) / (truth.size + 0.05 * scale)).log().abs().sum(1)
    return 0.3 * axis + 0.3 * side + 4 * residual + 6 * center + 2 * size
