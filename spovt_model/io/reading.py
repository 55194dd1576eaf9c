"""Reading a cloud in the format that its extension names."""

from collections.abc import Collection, Sequence
from pathlib import Path

from spovt_model.io.arrays import read_kitti, read_npy
from spovt_model.io.cloud import Cloud, about, check_count, check_file
from spovt_model.io.pcd import read_pcd
from spovt_model.io.ply import read_ply
from spovt_model.io.text import read_text

_NAMED = {".pcd": read_pcd, ".ply": read_ply}
_BY_COLUMN = {".npy": read_npy, ".bin": read_kitti} | dict.fromkeys(
    (".xyz", ".pts", ".txt", ".csv", ".tsv", ".asc"), read_text
)
CLOUD_SUFFIXES = (*_NAMED, *_BY_COLUMN)


def read_cloud(path: Path, columns: Sequence[str] = ()) -> Cloud:
    """Read a file. `columns` names the leading columns of a text, NPY or KITTI file.

    Raises:
        ValueError: naming the file and what is wrong with it.
    """
    with about(path):
        if (suffix := path.suffix.lower()) not in CLOUD_SUFFIXES:
            raise ValueError(f"the extension is none of {' '.join(CLOUD_SUFFIXES)}")
        check_file(path)
        cloud = _NAMED[suffix](path) if suffix in _NAMED else _BY_COLUMN[suffix](path, columns)
        check_count(len(cloud.points))
        return cloud


def files_in(folder: Path, suffixes: Collection[str], pattern: str = "*") -> list[Path]:
    """The files with one of `suffixes` in either letter case, sorted, without hidden ones."""
    return sorted(
        path
        for path in folder.glob(pattern)
        if path.suffix.lower() in suffixes
        and not any(name.startswith(".") for name in path.relative_to(folder).parts)
        and path.is_file()
    )
