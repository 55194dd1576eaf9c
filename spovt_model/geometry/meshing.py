"""Surface meshes by alpha shape, as in the paper's Figure 5. Open3D is imported on first use."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from spovt_model.palette import PART_COLORS
from spovt_model.scene.clustering import occupied_cells

ALPHA_SPACINGS = 3.0  # the default alpha, in distances between neighbouring points


@dataclass(frozen=True)
class Mesh:
    """A triangle mesh with a part at each vertex.

    Attributes:
        vertices: (V, 3), a subset of the points it was made from.
        triangles: (T, 3) indices into the vertices.
        parts: (V,).
    """

    vertices: NDArray[np.float64]
    triangles: NDArray[np.int32]
    parts: NDArray[np.uint8]

    @property
    def colors(self) -> NDArray[np.uint8]:
        """(V, 3) red, green and blue of each vertex's part."""
        return PART_COLORS[self.parts % len(PART_COLORS)]


def alpha_shape(
    points: ArrayLike, parts: ArrayLike, alpha: float | None = None, vertices: int | None = None
) -> Mesh:
    """The surface through (N, 3) points with (N,) parts.

    Args:
        alpha: the radius of the ball that carves the shape, in the points' unit. A larger one
            closes holes and a smaller one keeps detail. By default it suits the points' spacing.
        vertices: thin the points evenly to about this many first, which is much faster.

    Raises:
        ValueError: for fewer than four distinct points, or ones that are not finite.
    """
    import open3d

    points, parts = np.asarray(points, np.float64), np.asarray(parts, np.uint8)
    if points.ndim != 2 or points.shape[1] != 3 or parts.shape != (len(points),):
        raise ValueError(
            f"points (N, 3) and parts (N,) are needed, not {points.shape}, {parts.shape}"
        )
    if not np.isfinite(points).all() or (alpha is not None and not alpha > 0):
        raise ValueError("a mesh needs finite points and an alpha above 0")
    kept = np.unique(points, axis=0, return_index=True)[1]
    if len(kept) < 4:
        raise ValueError(f"a mesh needs four distinct points, not {len(kept)}")
    if vertices is not None and len(kept) > vertices:
        kept = kept[thin(points[kept], vertices)]

    # Qhull loses digits far from the origin, and finds no tetrahedra among points in one plane.
    local = points[kept] - points[kept].mean(axis=0)
    gap = spacing(local)
    local += np.random.default_rng(0).normal(0, 0.02 * gap, local.shape)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(local))
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        mesh = open3d.geometry.TriangleMesh.create_from_point_cloud_alpha_shape(
            cloud, alpha or ALPHA_SPACINGS * gap
        )
    source = kept[KDTree(local).query(np.asarray(mesh.vertices).reshape(-1, 3))[1]]
    return Mesh(points[source], np.array(mesh.triangles, np.int32), parts[source])


def spacing(points: NDArray[np.float64]) -> float:
    """The usual distance to a point's fourth neighbour, which clumps do not mislead."""
    sample = points[:: len(points) // 256 + 1]
    return float(np.median(KDTree(points).query(sample, k=[min(5, len(points))])[0]))


def thin(points: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    """The indices of about `count` evenly spread points of a surface."""
    local = points - points.min(axis=0)
    edge = 1.5 * local.max() / np.sqrt(count)
    for _ in range(3):
        kept = occupied_cells(local, edge)[0]
        edge *= np.sqrt(len(kept) / count)
    return kept
