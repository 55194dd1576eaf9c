"""Starts the completion node, and RViz if asked. `--show-args` lists the arguments."""

from typing import Any

import yaml
from ament_index_python import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from spovt_ros.presets import preset_path

# Name, default and description. An empty default leaves the preset's value.
ARGUMENTS = [
    ("preset", "semantickitti", "The name of a preset in config/, or a parameter file"),
    ("topic", "points", "The clouds"),
    ("depth_topic", "depth", "The depth images"),
    ("camera_info_topic", "camera_info", "The depth camera's calibration"),
    ("labels_topic", "labels", "The label images"),
    ("odometry_topic", "", "Take the sensor's pose from this odometry"),
    ("world_frame", "", "Take the sensor's pose from TF, in this frame"),
    ("up", "", "Against gravity in the cloud's frame, such as [0,-1,0]"),
    ("model", "", "A model's safetensors file"),
    ("device", "", "auto, cpu, cuda or cuda:N"),
    ("use_sim_time", "false", "Follow /clock"),
    ("rviz", "false", "Start RViz too"),
    ("rviz_frame", "velodyne", "RViz's fixed frame: the cloud's, or one that TF links to it"),
]


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name, _, _ in ARGUMENTS}
    clock = {"use_sim_time": IfCondition(LaunchConfiguration("use_sim_time")).evaluate(context)}
    overrides: dict[str, Any] = {name: given[name] for name in ("model", "device") if given[name]}
    remappings = [("points", given["topic"])]
    remappings += [(name, given[f"{name}_topic"]) for name in ("depth", "camera_info", "labels")]
    if given["up"]:
        overrides["pose.up"] = [float(number) for number in yaml.safe_load(given["up"])]
    if given["odometry_topic"]:
        overrides["pose.source"] = "odometry"
        remappings.append(("odometry", given["odometry_topic"]))
    if given["world_frame"]:
        overrides |= {"pose.source": "tf", "pose.world_frame": given["world_frame"]}

    view = get_package_share_path("spovt_ros") / "config/complete.rviz"
    return [
        Node(
            package="spovt_ros",
            executable="completion_node",
            parameters=[preset_path(given["preset"]), overrides | clock],
            remappings=remappings,
            output="screen",
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(view), "-f", given["rviz_frame"]],
            parameters=[clock],
            remappings=remappings,
            condition=IfCondition(LaunchConfiguration("rviz")),
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])
