"""The folders of splits, and a validation split for data that comes without one."""

from collections.abc import Iterable
from hashlib import sha256

from spovt_model.data.shapes import Split

FOLDERS: dict[Split, tuple[str, ...]] = {
    "train": ("train",),
    "val": ("val", "valid", "validation"),
    "test": ("test",),
}

_SHARE = 0.1


def held_out(names: Iterable[str]) -> set[str]:
    """About a tenth of two or more names: at least one, and never all.

    A name's hash decides, so that adding shapes never moves a trained one into validation.
    """
    ranks = {name: int.from_bytes(sha256(name.encode()).digest()) / 2**256 for name in names}
    if len(ranks) < 2:
        raise ValueError("it needs two shapes or more, as one is kept for validation")
    order = sorted(ranks, key=ranks.__getitem__)
    return {order[0], *(name for name in order[:-1] if ranks[name] < _SHARE)}
