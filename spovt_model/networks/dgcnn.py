"""The DGCNN part labeler (Wang et al. 2019), which turns SPoVT into SPoVT*."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from spovt_model.geometry.neighbours import gather, nearest_k
from spovt_model.networks.layers import MLP, POSITION_FEATURES, CategoryTable, position_features


class Labels(NamedTuple):
    part_logits: Tensor  # (B, S, M)
    outlier_logits: Tensor  # (B, S)
    features: Tensor  # (B, S, 2 * width)


class EdgeConv(nn.Module):
    """max_j ReLU(A x_i + B (x_j - x_i)), with the products taken for each point, not each edge."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, 2 * width)
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor, graph: Tensor) -> Tensor:
        """`x` (B, S, D) and each point's neighbours `graph` (B, S, K) give (B, S, D)."""
        own, other = self.linear(x).chunk(2, -1)
        edges = gather(other.detach(), graph)
        if other.requires_grad:  # send the gradient through the winning edges alone
            strongest = other.gather(1, graph.gather(2, edges.max(2).indices))
        else:
            strongest = edges.amax(2)
        return self.norm(own + strongest - other).relu()


class DGCNN(nn.Module):
    """Two EdgeConvs on neighbours in space, one on neighbours in feature space, and a pooling."""

    def __init__(self, categories: int, parts: int, width: int, k: int, context: int) -> None:
        super().__init__()
        self.k = k
        self.embed = MLP(POSITION_FEATURES, width)
        self.context = nn.Linear(context, width)
        self.first, self.second, self.dynamic = (EdgeConv(width) for _ in range(3))
        self.mix = MLP(3 * width, 2 * width)
        self.pooled = MLP(2 * width + context, 4 * width, 2 * width)
        self.head = MLP(2 * width, 2 * width)
        self.classes = CategoryTable(categories, parts + 1, 2 * width)

    def forward(self, points: Tensor, lengths: Tensor, category: Tensor, context: Tensor) -> Labels:
        """Label `points` (B, S, 3) in the object frame."""
        graph = nearest_k(points, points, self.k, lengths)
        x = self.embed(position_features(points)) + self.context(context)[:, None]
        first = self.first(x, graph)
        second = self.second(first, graph)
        third = self.dynamic(second, nearest_k(second, second, self.k, lengths))
        x = self.mix(torch.cat([first, second, third], 2))
        x = x + self.pooled(torch.cat([x.amax(1), context], 1))[:, None]
        features = self.head(x.relu()).relu()
        logits = (features @ self.classes(category).mT).float()
        return Labels(logits[..., 1:], logits[..., 0], features)
