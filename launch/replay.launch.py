"""Plays a rosbag2 through the node into RViz. It also takes complete.launch.py's arguments."""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.conditions import IfCondition
from launch.event_handlers import OnProcessExit, OnProcessIO
from launch.events.process import ProcessExited, ProcessIO
from launch.substitutions import LaunchConfiguration

READY = b"Ready on"  # what the node logs once its model is loaded


def player(context: LaunchContext) -> list[Action]:
    """Play once the node is ready, and stop everything if the node, RViz or the player fails."""
    given = context.launch_configurations
    bag = Path(given["bag"]).expanduser().resolve(strict=True)
    if bag.suffix == ".bag" and bag.is_file():
        raise ValueError(f"ROS 2 cannot play {bag}, a ROS 1 bag: convert it with rosbags-convert")
    command = ["ros2", "bag", "play", str(bag), "--clock", "--disable-keyboard-controls"]
    command += ["--rate", given["rate"], "--delay", "1"]  # the delay is for discovery
    if IfCondition(LaunchConfiguration("loop")).evaluate(context):
        command.append("--loop")
    play = ExecuteProcess(cmd=command, name="player", output="screen")

    def start(event: ProcessIO) -> Action | None:
        return play if READY in event.text and not play.process_details else None

    def stop(event: ProcessExited, context: LaunchContext) -> Action | None:
        played = event.action is play and event.returncode == 0
        return None if played or context.is_shutdown else Shutdown(reason=event.process_name)

    return [
        RegisterEventHandler(OnProcessIO(on_stdout=start, on_stderr=start)),
        RegisterEventHandler(OnProcessExit(on_exit=stop)),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A rosbag2 folder, or a .mcap or .db3 file"),
            DeclareLaunchArgument("rate", default_value="1.0", description="Speed of playback"),
            DeclareLaunchArgument(
                "loop", default_value="true", description="Start over at the end"
            ),
            DeclareLaunchArgument("rviz", default_value="true", description="Start RViz too"),
            OpaqueFunction(function=player),
            IncludeLaunchDescription(
                str(Path(__file__).with_name("complete.launch.py")),
                launch_arguments=[("use_sim_time", "true")],
            ),
        ]
    )
