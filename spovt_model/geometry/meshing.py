"""Surface meshes by alpha shape, as in the paper's Figure 5. Open3D is imported on first use."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from spovt_model.palette import PART_COLORS
from spovt_model.scene.clustering import occupied_cells

ALPHA_SPACINGS = 2.0  # the default alpha, in distances between neighbouring points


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

    local = points[kept] - points[kept].mean(axis=0)  # Qhull loses digits far from the origin
    used, triangles = np.unique(carve(local, alpha), return_inverse=True)
    return Mesh(points[kept[used]], triangles.astype(np.int32), parts[kept[used]])


def carve(points: NDArray[np.float64], alpha: float | None) -> NDArray[np.intp]:
    """The (T, 3) triangles of the alpha shape of centred points, facing away from the origin.

    Open3D keeps only faces of small tetrahedra. A bare surface has few of those and would come out
    full of holes, so each point stands in as a pair, one on either side of the surface.
    """
    import open3d

    gap, to_vectors = spacing(points), open3d.utility.Vector3dVector
    cloud = open3d.geometry.PointCloud(to_vectors(points))
    cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(10))
    lift = 0.05 * gap * np.asarray(cloud.normals)
    pairs = np.r_[points + lift, points - lift]
    pairs += np.random.default_rng(0).normal(0, 0.002 * gap, pairs.shape)  # no flat tetrahedra
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        mesh = open3d.geometry.TriangleMesh.create_from_point_cloud_alpha_shape(
            open3d.geometry.PointCloud(to_vectors(pairs)), alpha or ALPHA_SPACINGS * gap
        )
    source = KDTree(pairs).query(np.asarray(mesh.vertices))[1] % len(points)
    triangles = np.unique(np.sort(source[np.asarray(mesh.triangles)], axis=1), axis=0)
    triangles = triangles[np.diff(triangles).all(axis=1)]
    inward = np.linalg.det(points[triangles]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return triangles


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
