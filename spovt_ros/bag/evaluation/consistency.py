"""Scores that need no truth: fidelity, distance to unseen surface, and steadiness."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from spovt_ros.bag.evaluation.views import CENTIMETRES, View, nearest, thinned

WINDOW = 20  # views of an object that vouch for each other
FEWEST_VIEWS = 4  # to tell that an object stands still
STANDING = (
    0.1  # of its diagonal: the most that it may drift from a window's first half to the second
)
UNSEEN = 0.05  # of its diagonal: the least distance of unseen surface from the measured points
FEWEST_UNSEEN = 30  # points
SAMPLE = 2000  # points that stand for a larger cloud


def score_fidelity(view: View) -> None:
    """How far the measured points are from the output."""
    distances = nearest(thinned(view.measured, SAMPLE), view.completed)[0]
    view.scores["fidelity_cm"] = CENTIMETRES * float(distances.mean())


def score_steadiness(before: View, view: View) -> None:
    """How the box has changed since the object's last view."""
    cosine = float(before.box.rotation[:, 0] @ view.box.rotation[:, 0])
    view.scores |= {
        "wobble_deg": float(np.degrees(np.arccos(min(abs(cosine), 1.0)))),
        "flips_percent": 100.0 * (cosine < 0),
        "size_change_cm": CENTIMETRES * float(np.abs(view.box.size - before.box.size).mean()),
    }


def score_unseen(views: Sequence[View]) -> None:
    """How far each output is from the surface that only the object's other views measured."""
    if len(views) < FEWEST_VIEWS:
        return
    diagonal = np.median([np.linalg.norm(view.box.size) for view in views])
    early, late = np.array_split(np.array([view.box.center for view in views]), 2)
    if np.linalg.norm(np.median(early, axis=0) - np.median(late, axis=0)) > STANDING * diagonal:
        return
    surface = thinned(np.concatenate([view.measured for view in views]), SAMPLE)
    for view in views:
        gaps = nearest(surface, view.measured)[0]
        if (unseen := gaps > UNSEEN * diagonal).sum() >= FEWEST_UNSEEN:
            distances = nearest(surface[unseen], view.completed)[0]
            view.scores["unseen_cm"] = CENTIMETRES * float(distances.mean())
            view.scores["unseen_cm_input"] = CENTIMETRES * float(gaps[unseen].mean())


class Histories:
    """The recent views of each object. Memory does not grow with the length of the bag.

    Args:
        max_age: seconds after which an object that is not seen has gone.
    """

    def __init__(self, max_age: float) -> None:
        self._max_age, self._stamp = max_age, -np.inf
        self._last: dict[Hashable, tuple[float, View]] = {}
        self._windows: dict[Hashable, list[View]] = defaultdict(list)

    def add(self, stamp: float, views: dict[Hashable, View], in_world: bool) -> None:
        """Take a frame's views by identity. `in_world`: their frame is known to stand still."""
        if stamp < self._stamp:
            self.close()
        self._stamp = stamp
        for key in [key for key, (seen, _) in self._last.items() if stamp > seen + self._max_age]:
            self._forget(key)
        for key, view in views.items():
            if key in self._last:
                score_steadiness(self._last[key][1], view)
            self._last[key] = stamp, view
            if in_world:
                self._windows[key].append(view)
                if len(self._windows[key]) == WINDOW:
                    score_unseen(self._windows.pop(key))

    def close(self) -> None:
        for key in list(self._last):
            self._forget(key)

    def _forget(self, key: Hashable) -> None:
        del self._last[key]
        score_unseen(self._windows.pop(key, []))
