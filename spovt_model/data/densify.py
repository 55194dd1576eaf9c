"""Dense surfaces from ShapeNetPart's 2,700 points a shape.

Views cut from so few points show hidden surfaces through the gaps, and targets so sparse teach
fuzzy surfaces. New points are drawn on small triangles between neighbours.
"""

import torch
from torch import Tensor

from spovt_model.geometry.frames import mirror
from spovt_model.geometry.neighbours import gather, nearest, nearest_k

_NEIGHBOURS = 18
_TRIANGLES = 24  # tried at each point
_FLATNESS = 0.0015  # how far from a triangle's plane a neighbour still supports it
_SYMMETRY = 1.08  # mirrored points may be this much farther from the surface than its own


def densify(points: Tensor, parts: Tensor, lengths: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Resample centred shapes (B, N, 3) of diagonal 1 to (B, count, 3), with their parts."""
    batch, size = parts.shape
    device = points.device

    # A symmetric shape's mirror image is as good a sample of its surface, and doubles the density.
    # Fourth powers let a thin part that has no twin, such as a cord, decide.
    def typical(offsets: Tensor) -> Tensor:
        return offsets.square().sum(2).square().mean(1) ** 0.25

    probes = points[:, :1024]
    flipped = mirror(probes)
    own_gap = typical(gather(points, nearest_k(probes, points, 2, lengths)[..., 1]) - probes)
    mirror_gap = typical(gather(points, nearest(flipped, points, lengths)) - flipped)
    symmetric = mirror_gap < _SYMMETRY * own_gap
    doubled = torch.stack([points, mirror(points)], 2).flatten(1, 2)
    pool = doubled.where(symmetric[:, None, None], points.repeat(1, 2, 1))
    index = nearest_k(points, pool, _NEIGHBOURS + 1, lengths * (1 + symmetric))[..., 1:]
    edges = gather(pool, index) - points[:, :, None]

    # Triangles whose plane holds many neighbours lie on the surface; others bridge a gap.
    first = torch.arange(_TRIANGLES, device=device) % _NEIGHBOURS
    step = torch.randint(1, _NEIGHBOURS, (_TRIANGLES,), device=device)
    a, b = edges[:, :, first], edges[:, :, (first + step) % _NEIGHBOURS]
    normals = torch.linalg.cross(a, b)
    area = normals.norm(dim=3).clamp(min=1e-9)
    normals = normals / area[..., None]
    support = (-(normals @ edges.mT / _FLATNESS).square()).exp().sum(3)
    span = torch.maximum(a.norm(dim=3), b.norm(dim=3)) / own_gap[:, None, None].clamp(min=1e-6)
    choice = (1.25 * support + 2 * area.log() - 2 * (span - 5).relu()).softmax(2).cumsum(2)

    source = (torch.rand(batch, count, device=device) * lengths[:, None]).long().clamp(max=size - 1)
    pick, u, v, side = torch.rand(4, batch, count, 1, device=device)
    triangle = (gather(choice, source) < pick).sum(2).clamp(max=_TRIANGLES - 1)
    triangle = source * _TRIANGLES + triangle
    along = gather(a.flatten(1, 2), triangle).lerp(gather(b.flatten(1, 2), triangle), v)
    dense = gather(points, source) + 0.9 * u.sqrt() * along
    dense = mirror(dense).where(symmetric[:, None, None] & (side < 0.5), dense)
    return dense, parts.gather(1, source)
