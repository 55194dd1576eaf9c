"""How near a completion is to the truth, by the conventions of the paper and the PCN benchmark."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree


class Comparison(NamedTuple):
    cd_l2: float
    """Mean squared nearest distance, the two directions summed."""
    cd_l1: float
    """Mean nearest distance, the two directions averaged."""
    f_score: float
    to_truth: NDArray[np.intp]
    """For each output point, the index of the nearest true one."""
    to_output: NDArray[np.intp]

    def confusion(self, parts: NDArray, true_parts: NDArray, count: int) -> NDArray[np.int64]:
        """(2, count, count) pairs of output part and true part, for each direction of matching."""
        parts, true_parts = parts.astype(np.int64), true_parts.astype(np.int64)
        pairs = (
            parts * count + true_parts[self.to_truth],
            parts[self.to_output] * count + true_parts,
        )
        return np.reshape([np.bincount(p, minlength=count**2) for p in pairs], (2, count, count))


def compare(points: NDArray, truth: NDArray, threshold: float = 0.01) -> Comparison:
    """Distances are in the points' unit. `threshold` is the F-score's."""
    there, to_truth = _tree(truth).query(points)
    back, to_output = _tree(points).query(truth)
    precision, recall = (there < threshold).mean(), (back < threshold).mean()
    return Comparison(
        cd_l2=float((there**2).mean() + (back**2).mean()),
        cd_l1=float(there.mean() + back.mean()) / 2,
        f_score=float(2 * precision * recall / max(precision + recall, 1e-12)),
        to_truth=to_truth,
        to_output=to_output,
    )


def _tree(points: NDArray) -> KDTree:
    """Balancing costs more than it saves for a single query."""
    return KDTree(points, 32, compact_nodes=False, balanced_tree=False)


def mean_iou(confusion: NDArray[np.integer]) -> float:
    """The mIoU, 0 to 1, of confusions summed over a category. A part that is nowhere counts 1."""
    hits = np.diagonal(confusion, axis1=1, axis2=2)
    union = confusion.sum(1) + confusion.sum(2) - hits
    return float(np.where(union > 0, hits / np.maximum(union, 1), 1).mean())
