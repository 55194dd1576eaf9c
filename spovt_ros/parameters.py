"""Every parameter of the node, defined once. The scene's are in `spovt_model.scene.settings`."""

from dataclasses import dataclass
from typing import Any

from spovt_model.scene import SceneSettings
from spovt_model.scene.schema import Settings, setting


def fixed[T](default: T, description: str, **rule: Any) -> T:
    """A setting that is read once, at the start."""
    return setting(default, description, live=False, **rule)


@dataclass(frozen=True)
class InputSettings(Settings):
    source: str = fixed(
        "cloud",
        "cloud: the topic points. depth: the topics depth and camera_info.",
        choices=("cloud", "depth"),
    )
    label_image: bool = fixed(False, "Take the labels from an image on the topic labels.")
    depth_unit: float = setting(
        0.001, "Metres in one step of a 16-bit depth image.", limits=(1e-6, 1.0)
    )
    stamp_tolerance: float = fixed(
        0.01,
        "Seconds by which a label image's stamp may differ from its frame's.",
        limits=(0.0, 10.0),
    )
    queue: int = fixed(30, "Frames kept while their label images are late.", limits=(1, 1000))
    reliability: str = fixed(
        "auto",
        "Of the subscriptions. auto follows the publishers.",
        choices=("auto", "reliable", "best_effort"),
    )


@dataclass(frozen=True)
class PoseSettings(Settings):
    source: str = fixed(
        "parameters",
        "The sensor's pose comes from pose.up and pose.viewpoint, TF, or the topic odometry.",
        choices=("parameters", "tf", "odometry"),
    )
    up: tuple[float, ...] = setting(
        (0.0, 0.0, 0.0),
        "Against gravity, in the cloud's frame. Zero: z, but a camera's optical frame is refused.",
        limits=(-1000.0, 1000.0),
    )
    viewpoint: tuple[float, ...] = setting(
        (0.0, 0.0, 0.0), "The sensor's position in the cloud's frame."
    )
    world_frame: str = fixed("odom", "For TF: a frame that stands still, with z up.")
    sensor_frame: str = fixed(
        "", "For TF: the sensor's frame, where clouds come in another one, such as map."
    )
    mount_position: tuple[float, ...] = fixed(
        (0.0, 0.0, 0.0), "For odometry: the sensor's position in the odometry's child frame."
    )
    mount_rpy: tuple[float, ...] = fixed(
        (0.0, 0.0, 0.0), "For odometry: the sensor's roll, pitch and yaw there, in radians."
    )
    timeout: float = setting(
        0.2, "Seconds to wait for a cloud's pose before skipping it.", limits=(0.0, 5.0)
    )


@dataclass(frozen=True)
class MeshSettings(Settings):
    vertices: int = setting(500, "About how many vertices a mesh has.", limits=(50, 100_000))


@dataclass(frozen=True)
class Parameters(SceneSettings):
    input: InputSettings = InputSettings()
    pose: PoseSettings = PoseSettings()
    mesh: MeshSettings = MeshSettings()
    model: str = fixed("", "A model's safetensors file. Empty: the shipped weights.")
    device: str = fixed("auto", "cpu, cuda or cuda:N. auto is CUDA where present, else the CPU.")
    threads: int = fixed(
        0, "CPU threads for the networks. 0: the model's default.", limits=(0, 1024)
    )
