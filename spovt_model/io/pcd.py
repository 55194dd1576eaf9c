"""PCD files, through pypcd4."""

import warnings
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from spovt_model.io.cloud import Cloud, Columns, check_count, parsing

_PADDING = "#"  # how pypcd4 starts its names for PCL's fields called _
_HEADER_LINES = 100


def read_pcd(path: Path) -> Cloud:
    from pypcd4 import Encoding, MetaData, PointCloud

    with path.open(encoding="utf-8-sig", errors="replace") as file:
        with parsing("PCD"):
            lines = []
            for line in islice(file, _HEADER_LINES):
                lines.append(line.strip())
                if line.startswith("DATA"):
                    break
            else:
                raise ValueError("no header with a DATA line")
            header = MetaData.parse_header(lines)
        check_count(header.points)
        with parsing("PCD"), warnings.catch_warnings(action="ignore"):
            if header.data == Encoding.ASCII:  # pypcd4 takes nothing but single spaces
                rows = np.loadtxt(file, header.build_dtype(), ndmin=1)
            else:
                rows = PointCloud.from_path(path).pc_data
    if len(rows) != header.points:
        raise ValueError(f"it has {len(rows):,} points, but its header says {header.points:,}")

    names = [name for name in rows.dtype.names or () if not name.startswith(_PADDING)]
    cloud = Cloud.from_columns({name: rows[name] for name in names})
    sensor = np.array(header.viewpoint[:3])
    return replace(cloud, viewpoint=sensor) if sensor.any() else cloud


def write_pcd(path: Path, columns: Columns) -> None:
    from pypcd4 import Encoding, PointCloud

    arrays = list(columns.values())
    cloud = PointCloud.from_points(arrays, list(columns), [array.dtype for array in arrays])
    cloud.save(path, Encoding.BINARY)
