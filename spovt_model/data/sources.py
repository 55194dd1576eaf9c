"""Where shapes come from."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from spovt_model.data.description import included
from spovt_model.data.folder import folder_categories, read_folder
from spovt_model.data.generated import generated_shapes
from spovt_model.data.pairs import PairSet
from spovt_model.data.shapenetpart import INDEX, read_shapenetpart, shapenetpart_categories
from spovt_model.data.shapes import ShapeSet, Split

Reader = Callable[[Sequence[str], Split, int | None], ShapeSet]


def read_shapes(
    root: Path | None, categories: Sequence[str], split: Split, limit: int | None = None
) -> ShapeSet:
    """One split of the data set in `root`, or of generated shapes where that is None.

    Raises:
        ValueError: naming each file that cannot be trained on, and why.
    """
    if root is None:
        return generated_shapes(categories, split, limit)
    if not root.is_dir():
        raise ValueError(f"{root} is no folder")
    sources = [_open(folder) for folder in (root, *included(root))]
    known = {name: reader for names, reader in reversed(sources) for name in names}
    if missing := [name for name in categories if name not in known]:
        raise ValueError(
            f"{root} has no {', '.join(missing)}: "
            + (f"it has {', '.join(sorted(known))}" if known else "each category needs a folder")
        )
    sets = [
        reader(wanted, split, limit)
        for _, reader in sources
        if (wanted := [name for name in categories if known[name] is reader])
    ]
    parts = {name: names for one in sets for name, names in one.categories.items()}
    shapes = [shape for one in sets for shape in one.shapes]
    return ShapeSet({name: parts[name] for name in categories}, shapes)


def _open(root: Path) -> tuple[Collection[str], Reader]:
    """The categories in a folder, and the reader for its layout."""
    if (root / INDEX).exists():
        return shapenetpart_categories(root), partial(read_shapenetpart, root)
    if pairs := PairSet.at(root):
        return pairs.categories(), pairs.read_shapes
    return folder_categories(root), partial(read_folder, root)
