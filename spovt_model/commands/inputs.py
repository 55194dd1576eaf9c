"""From a file and the options to objects in metres, with the sensor's pose."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spovt_model.commands import plausibility
from spovt_model.commands.file_options import ObjectOptions, ReadOptions, SceneOptions
from spovt_model.commands.labelling import choose_labels, label_columns
from spovt_model.io import CLOUD_SUFFIXES, Cloud, files_in, read_cloud
from spovt_model.io.cloud import AXES, METRES, FileError, about
from spovt_model.scene import LabelledCloud, SceneSettings, SensorPose, read_labels
from spovt_model.scene.cropping import Crop, crop_objects, is_return, wanted_rows
from spovt_model.scene.settings import LabelSettings

_FURNITURE, _FURNITURE_GAP = 3.0, 0.12  # metres


class NoObjectsError(FileError):
    """A scene is sound, but has nothing of the wanted classes."""


@dataclass(frozen=True)
class Input:
    """A file's objects. Lengths are in metres.

    Attributes:
        scale: the metres in one of the file's units.
        viewpoint: None where the file is one object that does not tell where the sensor was.
    """

    path: Path
    cloud: LabelledCloud
    settings: SceneSettings
    crops: list[Crop]
    scale: float
    up: NDArray[np.float64]
    viewpoint: NDArray[np.float64] | None

    @property
    def is_scene(self) -> bool:
        return self.settings.labels.encoding != "none"


def input_files(path: Path, options: ReadOptions) -> list[Path]:
    """A file, or a folder's clouds, or with intrinsics its depth images, or a KITTI sequence."""
    if not path.exists():
        raise ValueError(f"{path}: there is no such file or folder")
    if not path.is_dir():
        return [path]
    folder = path / "velodyne" if (path / "velodyne").is_dir() else path
    suffixes = (".png",) if options.intrinsics else CLOUD_SUFFIXES
    if not (files := files_in(folder, suffixes)):
        raise ValueError(f"{folder}: it has no file that ends in {' '.join(suffixes)}")
    return files


def read_file(path: Path, options: ReadOptions) -> Cloud:
    if not is_depth(path):
        if options.mask or options.intrinsics:
            raise ValueError(f"{path}: --mask and --intrinsics are for a depth PNG")
        return read_cloud(path, options.columns)
    if options.intrinsics is None:
        raise ValueError(f"{path}: a depth image needs --intrinsics")
    from spovt_model.io.depth import read_depth

    mask = options.mask / path.name if options.mask and options.mask.is_dir() else options.mask
    return read_depth(path, options.intrinsics, mask, options.depth_scale)


def is_depth(path: Path) -> bool:
    return path.suffix.lower() == ".png"


def read_input(path: Path, options: ObjectOptions) -> Input:
    """Read a file and cut out its objects. Refuses what would give a wrong shape."""
    stored = read_file(path, options)
    with about(path):
        if is_depth(path) and options.mask is None:
            raise ValueError("a depth image needs --mask")
        scale = METRES["m" if is_depth(path) else options.units or stored.unit or "m"]
        with np.errstate(invalid="ignore"):  # a signalling NaN
            points = stored.points.astype(np.float64) * scale
        settings = _settings(choose_labels(stored, options), options)
        cloud = read_labels(points, label_columns(stored), settings.labels)
        rows = wanted_rows(cloud, settings)
        rows = rows[is_return(points[rows])]
        is_scene = settings.labels.encoding != "none"
        if is_scene and options.canonical:
            raise ValueError("--canonical is for one object, and this is a scene")
        if not len(rows) and is_scene:
            raise NoObjectsError(f"{path}: no points have the wanted labels; see spovt inspect")
        if not len(rows):
            raise ValueError(
                "all its points are zero, not numbers, or too far away to be in metres"
            )

        wanted = points[rows]
        plausibility.check_not_degrees(wanted)
        if options.units is None and is_scene:
            plausibility.check_size(plausibility.span(wanted), plausibility.LARGE_SCENE, "a scene")
        viewpoint = _viewpoint(stored, wanted, scale, is_scene, options)
        up = _up(stored, wanted, viewpoint, is_depth(path), options)
        if not (crops := crop_objects(cloud, settings, up)):
            raise NoObjectsError(
                f"{path}: its labelled points form no object: see --units and --cluster-distance"
            )
        sizes = [plausibility.span(crop.points) for crop in crops]
        if not is_scene and not sizes[0]:
            raise ValueError("its points are all at one place")
        if options.units is None and not options.canonical:
            _check_sizes(crops, sizes, is_scene, is_depth(path))
        plausibility.check_resolution(stored.points[rows], scale, max(sizes))
        return Input(path, cloud, settings, crops, scale, up, viewpoint)


def _settings(labels: LabelSettings, options: ObjectOptions) -> SceneSettings:
    settings = SceneSettings(labels)
    if labels.encoding == "none" or not isinstance(options, SceneOptions):
        return settings
    furniture = max(map(plausibility.largest, labels.class_categories.values())) <= _FURNITURE
    gap = _FURNITURE_GAP if furniture else None
    changes = {
        "clustering.distance": gap
        if options.cluster_distance is None
        else options.cluster_distance,
        "completion.num_points": options.num_points,
        "completion.min_confidence": options.min_confidence,
    }
    return settings.updated({name: value for name, value in changes.items() if value is not None})


def _check_sizes(crops: list[Crop], sizes: list[float], is_scene: bool, depth: bool) -> None:
    """Judge by the usual object, weighted by points: one bad label is not a wrong unit."""
    shares = np.array(sizes) / [plausibility.largest(crop.category) for crop in crops]
    weights = [len(crop.points) for crop in crops]
    usual = shares.tolist().index(np.quantile(shares, 0.5, method="inverted_cdf", weights=weights))
    otherwise = "check the labels" if is_scene else "if it is a scene, it needs labels"
    category = crops[usual].category
    plausibility.check_size(
        sizes[usual],
        plausibility.largest(category),
        f"one {category}",
        "check --depth-scale and --mask" if depth else otherwise,
    )


def _viewpoint(
    stored: Cloud, points: NDArray[np.float64], scale: float, is_scene: bool, options: ObjectOptions
) -> NDArray[np.float64] | None:
    given = stored.viewpoint if options.viewpoint is None else options.viewpoint
    if given is not None or options.canonical:
        return np.zeros(3) if given is None else np.multiply(given, scale)
    far = plausibility.is_far(points)
    if far and is_scene:
        raise ValueError(
            "it is far from the origin, as in UTM, so the sensor was not there:"
            " give its position with --viewpoint X Y Z"
        )
    return None if far or (not is_scene and plausibility.surrounds_origin(points)) else np.zeros(3)


def _up(
    stored: Cloud,
    points: NDArray[np.float64],
    viewpoint: NDArray[np.float64] | None,
    depth: bool,
    options: ObjectOptions,
) -> NDArray[np.float64]:
    if options.canonical:
        return np.array([0.0, 1, 0])
    if isinstance(options.up, str):
        return np.array(AXES[options.up])
    if (given := stored.up if options.up is None else options.up) is not None:
        up = np.array(SensorPose(up=given).up, np.float64)
        return up / np.linalg.norm(up)
    if depth:
        raise ValueError(
            "it shows no floor, so up is unknown: give --up -y for a level camera, or --up X Y Z"
        )
    if viewpoint is not None and plausibility.is_overhead(points - viewpoint):
        raise ValueError(
            "z points at the object, as in a camera's optical frame: give --up -y for a level"
            " camera, --up X Y Z for a tilted one, or --up z if it really is overhead"
        )
    return np.array([0.0, 0, 1])
