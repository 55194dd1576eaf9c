"""The options that the commands on files share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import arg

Axis = Literal["x", "-x", "y", "-y", "z", "-z"]
Vector = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    columns: Annotated[tuple[str, ...], arg(metavar="NAME ...")] = ()
    """Names of the columns of a text, NPY or .bin file, such as: x y z label."""
    intrinsics: Annotated[
        tuple[float, float, float, float] | Path | None, arg(metavar="FILE|FX FY CX CY")
    ] = None
    """For a depth PNG: the camera, as a JSON, YAML or text file or as four numbers."""
    mask: Annotated[Path | None, arg(metavar="PATH")] = None
    """For a depth PNG: an image that is 0 off the objects, or a folder of such images."""
    depth_scale: float = 0.001
    """For a depth PNG: metres for each step of its values."""


@dataclass(frozen=True, kw_only=True)
class ObjectOptions(ReadOptions):
    out: Annotated[Path, arg(aliases=["-o"])]
    """The file to write: .ply, .pcd, .npy or .xyz."""
    category: Annotated[str | None, arg(metavar="NAME")] = None
    """What the object is. The shipped model has airplane, car, chair, lamp and table."""
    units: Literal["m", "cm", "mm", "in", "ft"] | None = None
    """The unit of the input, the viewpoint and the output. Unset: metres, if the size fits."""
    up: Annotated[Axis | Vector | None, arg(metavar="AXIS|X Y Z")] = None
    """The direction against gravity, such as -y. Unset: z, or a depth image's floor."""
    viewpoint: Annotated[Vector | None, arg(metavar="X Y Z")] = None
    """Roughly where the sensor was. Unset: a PCD's VIEWPOINT, or else the origin."""
    canonical: bool = False
    """The object is aligned in ShapeNet's frame, as in the PCN benchmark."""
    part_field: Annotated[str | None, arg(metavar="NAME")] = None
    """The field with part indices from 0. Unset: the model labels the parts."""
    one_object: bool = False
    """Take all points for one object, whatever their labels."""

    num_points: int = 2048
    """Points of a completed object."""
    seed: int = 0
    """Picks one of the plausible completions."""
    mesh: bool = False
    """Write a triangle mesh, coloured by part, in place of the points. It needs .ply."""
    alpha: Annotated[float | None, arg(metavar="FLOAT")] = None
    """Radius of the ball that carves the mesh. Unset: it suits the points' spacing."""
    picture: Annotated[Path | None, arg(metavar="PATH")] = None
    """Also draw input and output to this .png, .jpg, .svg or .pdf."""
    overwrite: bool = False
    """Replace files that exist. An input is never replaced."""
    model: Annotated[Path | None, arg(metavar="PATH")] = None
    """A model file in place of the shipped one."""
    device: str = "auto"
    """cpu, cuda or cuda:N. With auto, CUDA where there is one."""

    def __post_init__(self) -> None:
        if self.seed < 0 or self.num_points < 1:
            raise ValueError("--seed must be at least 0, and --num-points at least 1")
        if self.alpha is not None and not (self.mesh and self.alpha > 0):
            raise ValueError("--alpha must be above 0, and goes with --mesh")


@dataclass(frozen=True, kw_only=True)
class SceneOptions(ObjectOptions):
    classes: Annotated[tuple[str, ...], arg(metavar="CLASS=CATEGORY ...")] = ()
    """The classes of a scene to complete, such as: 5=chair 7=table, or '#00008e=car'."""
    label_field: Annotated[str | None, arg(metavar="NAME")] = None
    """The field with the classes, where it has an unusual name."""
    instance_field: Annotated[str | None, arg(metavar="NAME")] = None
    """The field that numbers a scene's objects from 1. Without one, classes are clustered."""
    cluster_distance: Annotated[float | None, arg(metavar="METRES")] = None
    """The gap that parts two objects. Unset: 0.12 for furniture, 0.7 for larger things."""
    min_confidence: Annotated[float | None, arg(metavar="FLOAT")] = None
    """An object of a scene under it is written as measured. Unset: as in the node."""
