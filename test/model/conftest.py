import numpy as np
import pytest

from spovt_model.data.generated import generate


@pytest.fixture(scope="session")
def side_view():
    """A function that gives the points and parts of the side of a shape that faces the origin."""

    def view(kind, seed=0, place=(8.0, 3.0, -1.7), count=20_000):
        points, parts = generate(kind, np.random.default_rng(seed), count)
        points = points + place
        distance = np.linalg.norm(points, axis=1)
        pixel = np.ptp(points, axis=0).max() / distance.mean() / 45
        cells = np.floor(points / distance[:, None] / pixel)
        order = distance.argsort()
        seen = order[np.unique(cells[order], axis=0, return_index=True)[1]]
        return points[seen], parts[seen]

    return view
