"""replay.launch.py, where ROS 2's launch system is installed."""

import runpy
from pathlib import Path

import pytest

pytest.importorskip("launch_ros")

FILE = Path(__file__).parents[2] / "launch/replay.launch.py"


def player(bag, **arguments):
    """The command that the launch file starts once the node says that it is ready."""
    from launch import LaunchContext
    from launch.actions import ExecuteProcess
    from launch.events.process import ProcessStderr
    from launch.utilities import perform_substitutions

    context = LaunchContext()
    context.launch_configurations.update({"bag": str(bag), "rate": "2", "loop": "true"} | arguments)
    handler = runpy.run_path(str(FILE))["player"](context)[0].event_handler
    node = {"action": ExecuteProcess(cmd=["node"]), "name": "node", "cmd": ["node"], "pid": 1}

    def hear(text):
        return handler.handle(ProcessStderr(text=text, cwd=None, env=None, **node), context)

    assert hear(b"Loading") is None
    return [perform_substitutions(context, word) for word in hear(b"Ready on cpu").cmd]


def test_the_bag_is_played_with_its_clock(write, drive):
    path = write(drive, "my $(bag); 1")
    assert player(path)[:5] == ["ros2", "bag", "play", str(path), "--clock"]
    assert "--loop" in player(path)
    assert "--loop" not in player(path, loop="false")


def test_a_bag_that_cannot_be_played(write, drive, tmp_path):
    with pytest.raises(FileNotFoundError):
        player(tmp_path / "absent")
    with pytest.raises(ValueError, match="rosbags-convert"):
        player(write(drive, "a.bag"))
