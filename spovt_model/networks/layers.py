"""The building blocks that the networks share."""

import math
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

POSITION_FEATURES = 40


class MLP(nn.Sequential):
    """Linear layers of the given widths with ReLU between them. It takes any float type."""

    def __init__(self, *widths: int) -> None:
        layers = [m for a, b in pairwise(widths) for m in (nn.Linear(a, b), nn.ReLU(inplace=True))]
        super().__init__(*layers[:-1])

    def forward(self, x: Tensor) -> Tensor:
        first: Any = next(iter(self))
        return super().forward(x.to(first.weight.dtype))


class CategoryTable(nn.Module):
    """Learned vectors for each category, or for each part of each.

    No other weights depend on the categories, so a model learns more of them by growing these.
    """

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(shape) / math.sqrt(shape[-1]))

    def forward(self, category: Tensor) -> Tensor:
        return self.table.index_select(0, category)


def one_hot(parts: Tensor, count: int) -> Tensor:
    """(..., count) booleans; all false for a negative index."""
    return parts[..., None] == torch.arange(count, device=parts.device)


def of_parts(vectors: Tensor, parts: Tensor) -> Tensor:
    """Give each of `parts` (B, N) its own of `vectors` (B, M, D)."""
    return one_hot(parts, vectors.shape[1]).to(vectors.dtype) @ vectors


def position_features(points: Tensor) -> Tensor:
    """(..., 40) sines of `points` (..., 3) over six octaves, and the points themselves."""
    points = points.detach()
    octaves = math.pi * 2.0 ** torch.arange(6, device=points.device)
    angles = (points[..., None] * octaves).flatten(-2)
    return torch.cat([angles.sin(), angles.cos(), 4 * points, 4 * points[..., 1:2].abs()], -1)


def offset_features(offsets: Tensor, reach: float) -> Tensor:
    """(..., 4) direction and nearness of `offsets` (..., 3); both fade beyond `reach`."""
    offsets = offsets.detach() / reach
    nearness = 1 / (1 + offsets.square().sum(-1, keepdim=True))
    return torch.cat([3 * offsets * nearness, nearness], -1)


def attend(query: Tensor, key: Tensor, value: Tensor, allowed: Tensor | None) -> Tensor:
    """Attention over (B, heads, T, D) tensors; `allowed` is (B, 1, T, T) or None for all."""
    if query.is_cpu and query.dtype == torch.bfloat16 and allowed is None:
        # For so few tokens, this takes half the time of PyTorch's fused CPU kernel.
        return (query * query.shape[3] ** -0.5 @ key.mT).softmax(3) @ value
    return F.scaled_dot_product_attention(query, key, value, allowed)


class TransformerLayer(nn.Module):
    """Attention and a feed-forward block, each after a layer norm.

    It attends to its own tokens, or to `memory`. With `parts` it is the paper's Label-wise
    Transformer Layer: a token attends only to those of its own part.
    """

    def __init__(self, width: int, heads: int, feedforward: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)
        self.feedforward_norm = nn.LayerNorm(width)
        self.feedforward = MLP(width, feedforward, width)

    def forward(
        self, tokens: Tensor, memory: Tensor | None = None, parts: Tensor | None = None
    ) -> Tensor:
        """`tokens` (B, T, D), `memory` (B, S, D) and `parts` (B, T) give (B, T, D)."""
        normed, width = self.attention_norm(tokens), tokens.shape[2]
        if memory is None:
            qkv = self.qkv(normed).chunk(3, -1)
        else:
            weight, bias = self.qkv.weight, self.qkv.bias
            key_value = F.linear(memory, weight[width:], bias[width:])
            qkv = (F.linear(normed, weight[:width], bias[:width]), *key_value.chunk(2, -1))
        query, key, value = (x.unflatten(2, (self.heads, -1)).transpose(1, 2) for x in qkv)
        allowed = None if parts is None else parts[:, None, :, None] == parts[:, None, None]
        tokens = tokens + self.output(attend(query, key, value, allowed).transpose(1, 2).flatten(2))
        return tokens + self.feedforward(self.feedforward_norm(tokens))


class Transformer(nn.Module):
    """Layers of which the last is label-wise and, given `memory`, the second attends to that."""

    def __init__(self, layers: int, width: int, heads: int, feedforward: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            TransformerLayer(width, heads, feedforward) for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor, parts: Tensor, memory: Tensor | None = None) -> Tensor:
        for index, layer in enumerate(self.layers):
            if index == len(self.layers) - 1:
                tokens = layer(tokens, parts=parts)
            else:
                tokens = layer(tokens, memory if index == 1 else None)
        return self.norm(tokens)
