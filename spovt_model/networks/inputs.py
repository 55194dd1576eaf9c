"""The tensors that pass between the networks."""

from typing import NamedTuple

import torch
from torch import Tensor

from spovt_model.geometry.frames import mirror
from spovt_model.geometry.neighbours import gather, nearest

FAR = 64.0
"""A coordinate far outside the object frame. Points are moved there to be ignored."""


class Views(NamedTuple):
    """Measured objects in a level frame, each in random order and padded by repetition."""

    points: Tensor  # (B, N, 3) in metres, or in the object frame where `canonical`
    parts: Tensor  # (B, N), negative where not given
    lengths: Tensor  # (B,) points before the first repeat
    category: Tensor  # (B,)
    to_sensor: Tensor  # (B, 3) unit vector
    canonical: Tensor  # (B,) bool


class Cloud(NamedTuple):
    """Part-labelled points in the object frame, padded by repetition."""

    points: Tensor  # (B, N, 3)
    parts: Tensor  # (B, N)
    lengths: Tensor  # (B,)

    def without(self, ignored: Tensor) -> "Cloud":
        """The cloud with the points marked in `ignored` (B, N) out of reach."""
        return self._replace(points=self.points.masked_fill(ignored[..., None], FAR))

    def nearest_and_mirrored(self, queries: Tensor) -> tuple[Tensor, Tensor]:
        """The nearest point to each of `queries` (B, Q, 3), here and in the mirror image.

        Most objects are symmetric, so the mirror image is a hint at their hidden side.

        Returns:
            Indices (B, Q, 2), and offsets (B, Q, 2, 3) from the query to those two points.
        """
        both = torch.stack([queries, mirror(queries)], 2)
        index = nearest(both.flatten(1, 2), self.points, self.lengths).unflatten(1, (-1, 2))
        direct, mirrored = (gather(self.points, index) - both).unbind(2)
        return index, torch.stack([direct, mirror(mirrored)], 2)
