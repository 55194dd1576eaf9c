"""Euclidean clustering, for classes that come without instances."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

CELL_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def occupied_cells(
    points: NDArray[np.floating], edge: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For a grid of cubes: the first point in each of M occupied cells, and each point's cell.

    Returns:
        (M,) indices into the points, and (N,) indices into those.
    """
    keys = np.floor(points / edge).astype(np.int64).view(np.uint64) @ CELL_MIXERS
    # Sensors list neighbours in a row, so sorting one key for each run is several times faster.
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    _, first, cells = np.unique(keys[starts], return_index=True, return_inverse=True)
    return starts[first], np.repeat(cells, np.diff(starts, append=len(keys)))


def cluster(points: NDArray[np.floating], distance: float) -> NDArray[np.int32]:
    """The cluster, from 0, of each of (N, 3) finite points, N > 0.

    Points further apart than `distance` are in one cluster only through others between them. One
    point stands for each cell of a grid, which keeps time and memory linear for dense clouds and
    may cut a cluster at a gap somewhat below `distance`.
    """
    kept, cells = occupied_cells(points, distance / 3)
    pairs = KDTree(points[kept], balanced_tree=False).query_pairs(distance, output_type="ndarray")
    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(len(kept), len(kept)))
    return connected_components(links, directed=False)[1][cells]
