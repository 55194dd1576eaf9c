"""Where shapes come from."""

from collections.abc import Sequence
from pathlib import Path

from spovt_model.data.generated import generated_shapes
from spovt_model.data.shapenetpart import read_shapenetpart
from spovt_model.data.shapes import ShapeSet, Split


def read_shapes(
    root: Path | None, categories: Sequence[str], split: Split, limit: int | None = None
) -> ShapeSet:
    """One split of the data set in `root`, or of generated shapes where that is None."""
    if root is None:
        return generated_shapes(categories, split, limit)
    return read_shapenetpart(root, categories, split, limit)
