"""All shapes of a run as dense tensors on the training device."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from spovt_model.data.densify import densify
from spovt_model.data.generated import CLUTTER, generate_shapes
from spovt_model.data.profiles import PROFILES, Profile
from spovt_model.data.shapes import Shape, ShapeSet
from spovt_model.geometry.neighbours import gather

_MOST_SEEDS = 4096  # points of one shape that densifying starts from


class ShapeBank:
    """Shapes centred on their box with a diagonal of 1, each in random order.

    They are sorted by group: the categories, then one group of generated clutter.
    """

    def __init__(
        self, data: ShapeSet, points: int, device: torch.device, clutter: int = 1, seed: int = 0
    ) -> None:
        """Bring each shape to `points` points, and generate `clutter` of each kind by `seed`."""
        groups = [[s for s in data.shapes if s.category == name] for name in data.categories]
        if empty := [name for name, g in zip(data.categories, groups, strict=True) if not g]:
            raise ValueError(f"there are no shapes of {empty}")
        groups.append(generate_shapes(list(CLUTTER), clutter, points, seed))
        shapes = [shape for group in groups for shape in group]
        self.names = [shape.name for shape in shapes]

        chunks = list(batched(shapes, 32 if device.type == "cuda" else 1))
        progress = tqdm(chunks, "densifying", disable=None, leave=False)
        dense, parts = zip(*(_dense(chunk, points, device) for chunk in progress), strict=True)
        self.points = torch.cat(dense)  # (S, P, 3) float16
        self.parts = torch.cat(parts)  # (S, P) uint8
        self.diagonal = torch.tensor([_diagonal(s.points) for s in shapes], device=device)
        few = self.points[:, :2048].float()
        along, across, up = (few / few.abs().amax(1, keepdim=True).clamp(min=1e-6)).unbind(2)
        self.body = across.abs().quantile(0.97, 1)
        """(S,) the share of the width that remains without wing mirrors."""
        self.rear_cabin = ((along < -0.2) & (up > 0.5)).float().mean(1)
        """(S,) the share of the surface that is high up and at the rear."""

        self.count = torch.tensor([len(group) for group in groups], device=device)
        self.first = self.count.cumsum(0) - self.count
        self.part_count = torch.tensor(list(map(len, data.categories.values())), device=device)
        profiles = [PROFILES.get(name, Profile()) for name in data.categories]
        self.profiles = torch.tensor([*profiles, Profile(weight=0)], device=device)
        """(groups, 6) the fields of `Profile`."""

    def draw(self, group: Tensor) -> Tensor:
        """(B,) index of a random shape of each `group` (B,)."""
        count = self.count[group]
        place = (torch.rand(group.shape, device=group.device) * count).long()
        return self.first[group] + torch.minimum(place, count - 1)

    def draw_as_met(self, group: Tensor) -> Tensor:
        """`draw`, but of two vehicles the one with more of a rear cabin.

        A third of modelled cars are pick-ups, open or made for racing. Few in a street are.
        """
        first, second = self.draw(group), self.draw(group)
        vehicle = self.profiles[group, 4] > 0
        return second.where(vehicle & (self.rear_cabin[second] > self.rear_cabin[first]), first)

    def take(self, index: Tensor) -> tuple[Tensor, Tensor]:
        """Points (B, P, 3) and parts (B, P) of shapes, each starting at a random point."""
        size = self.parts.shape[1]
        start = torch.randint(size, (len(index), 1), device=index.device)
        order = (start + torch.arange(size, device=index.device)) % size
        return self.points[index[:, None], order].float(), self.parts[index[:, None], order].long()


def _diagonal(points: np.ndarray) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def _dense(shapes: Sequence[Shape], count: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Normalise shapes and bring each to `count` points."""
    rng = np.random.default_rng(0)
    lengths = np.array([len(shape.points) for shape in shapes])
    size = max(min(lengths.max(), _MOST_SEEDS), count if lengths.max() >= count else 0)
    rows = [np.resize(rng.permutation(length), size) for length in lengths]
    boxed = [s.points - (s.points.min(0) + s.points.max(0)) / 2 for s in shapes]
    points = np.stack([p[row] / _diagonal(p) for p, row in zip(boxed, rows, strict=True)])
    labels = np.stack([s.parts[row] for s, row in zip(shapes, rows, strict=True)])
    xyz, parts = torch.from_numpy(points).to(device), torch.from_numpy(labels).to(device)

    sparse = torch.from_numpy(lengths < count).to(device)
    order = (torch.arange(count, device=device) % size).expand(len(shapes), -1)
    dense, dense_parts = gather(xyz, order), parts.gather(1, order)
    if sparse.any():
        seeds = torch.from_numpy(lengths).to(device).clamp(max=_MOST_SEEDS)[sparse]
        dense[sparse], dense_parts[sparse] = densify(
            xyz[sparse, :_MOST_SEEDS], parts[sparse, :_MOST_SEEDS], seeds, count
        )
    return dense.half(), dense_parts
