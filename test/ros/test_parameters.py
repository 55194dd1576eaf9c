from pathlib import Path

import pytest
import yaml

from spovt_ros.parameters import Parameters
from spovt_ros.presets import FOLDER, load_preset, preset_names


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("completion.num_pints", 64, "did you mean completion.num_points"),
        ("completion", 1, "not a parameter"),
        ("completion.num_points", 0, "from 64 to"),
        ("completion.num_points", 64.5, "type int"),
        ("completion.seed", True, "type int"),
        ("tracking.enabled", 1, "type bool"),
        ("clustering.distance", float("nan"), "finite"),
        ("labels.encoding", "colour", "one of"),
        ("labels.classes", "10=car", "list of strings"),
        ("labels.classes", ["car"], "10=car"),
        ("labels.classes", ["1=car", "1=lamp"], "second category"),
        ("labels.classes", [], "empty"),
        ("pose.up", [0, 1], "3 numbers"),
        ("threads", -1, "from 0 to"),
    ],
)
def test_a_wrong_parameter_is_refused_by_name(name, value, complaint):
    with pytest.raises(ValueError, match=f"^{name}.*{complaint}"):
        Parameters().updated({name: value})


def test_whole_numbers_pass_for_floats():
    pose = Parameters().updated({"pose.up": [0, -1, 0], "pose.timeout": 1}).pose
    assert repr((pose.up, pose.timeout)) == "((0.0, -1.0, 0.0), 1.0)"


def test_the_defaults_are_the_semantickitti_preset():
    assert load_preset("semantickitti") == Parameters()


@pytest.mark.parametrize("name", preset_names())
def test_presets_ask_only_for_shipped_categories(name, completer):
    labels = load_preset(name).labels
    assert {labels.category, *labels.class_categories.values()} <= set(completer.categories)


def test_a_users_file_may_hold_other_nodes_too(tmp_path):
    path = tmp_path / "robot.yaml"
    mine = {"ros__parameters": {"use_sim_time": True, "completion": {"seed": 3}, "threads": 1}}
    path.write_text(
        yaml.dump({"robot": {"completion_node": mine}, "nav": {"ros__parameters": {"a": 1}}})
    )
    assert load_preset(path) == Parameters().updated({"completion.seed": 3, "threads": 1})
    with pytest.raises(ValueError, match="neither a file nor a preset: autoware, carla"):
        load_preset("kitty")


def test_the_manual_lists_every_parameter_as_it_is_defined():
    manual = (Path(__file__).parents[2] / "docs/node.md").read_text()
    for name, _, rule in Parameters().entries():
        (row,) = (line for line in manual.splitlines() if line.startswith(f"| `{name}` |"))
        assert rule.description in row


def test_rviz_shows_the_nodes_topics_coloured_by_part():
    displays = yaml.safe_load((FOLDER / "complete.rviz").read_text())["Visualization Manager"]
    by_topic = {display["Topic"]["Value"]: display for display in displays["Displays"]}
    assert by_topic["completed_points"]["Color Transformer"] == "RGB8"
    assert not by_topic["mesh_markers"]["Enabled"]  # or every user of RViz would pay for meshes
