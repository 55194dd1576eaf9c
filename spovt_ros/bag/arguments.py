"""The command line. It imports only the standard library, so that `--help` is quick."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

TOPIC_FLAGS = {
    "points": "--topic",
    "depth": "--depth-topic",
    "camera_info": "--camera-info-topic",
    "labels": "--labels-topic",
    "odometry": "--odometry-topic",
    "truth": "--truth-topic",
}
"""The option that names the bag's topic for each input."""


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def count(most: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (text.isdecimal() and 1 <= int(text) <= most):
            raise ArgumentTypeError(f"must be from 1 to {most}, not {text!r}")
        return int(text)

    return convert


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"must be like completion.num_points=4096, not {text!r}")
    return name.removesuffix(":"), value  # ROS spells it name:=value


def add_source(parser: ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, help="a rosbag2 folder, or a .mcap, .db3 or .bag file")


def add_new_bag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        help="the new bag: a .mcap, .db3 or ROS 1 .bag file, or else a rosbag2 folder",
    )
    parser.add_argument(
        "--storage", choices=("mcap", "sqlite3"), default="mcap", help="of a folder (default: mcap)"
    )


def add_topic(parser: ArgumentParser, role: str, description: str) -> None:
    parser.add_argument(TOPIC_FLAGS[role], dest=role, metavar="TOPIC", help=description)


def add_processing(parser: ArgumentParser) -> None:
    add_source(parser)
    parser.add_argument(
        "--preset",
        default="semantickitti",
        help="a preset's name or a parameter file of the node (default: semantickitti)",
    )
    parser.add_argument(
        "--set",
        type=assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set one of the node's parameters, such as device=cpu; may be repeated",
    )
    add_topic(parser, "points", "the clouds, where the bag has several topics of them")
    add_topic(parser, "depth", "the depth images")
    add_topic(parser, "camera_info", "the depth camera's calibration")
    add_topic(parser, "labels", "the label images")
    add_topic(parser, "odometry", "take the sensor's pose from this odometry, not from TF")


def parse_arguments(argv: Sequence[str] | None = None) -> Namespace:
    parser = Parser("bag", description="Complete and evaluate recorded data, without running ROS.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    inspect = command("inspect", "list a bag's clouds, fields and labels, and the preset that fits")
    add_source(inspect)
    inspect.add_argument(
        "--clouds",
        type=count(1_000_000),
        default=10,
        metavar="N",
        help="count the labels in the first N clouds of each topic (default: 10)",
    )

    convert = command("convert", "write a SemanticKITTI sequence as a bag, with its poses")
    convert.add_argument("sequence", type=Path, help="a folder such as dataset/sequences/08")
    add_new_bag(convert)

    demo = command("demo", "write a bag of a generated street, with ground truth")
    add_new_bag(demo)
    demo.add_argument("--scans", type=count(10_000), default=30, help="at 10 Hz (default: 30)")
    demo.add_argument("--cars", type=count(500), default=8, help="4 m apart (default: 8)")
    demo.add_argument("--seed", type=count(2**31), default=1, help="picks a street (default: 1)")

    complete = command("complete", "complete every frame of a bag into a new bag")
    add_new_bag(complete)
    add_processing(complete)
    complete.add_argument(
        "--results-only", action="store_true", help="do not copy the inputs and TF to the new bag"
    )

    evaluate = command("evaluate", "score the completions of a bag, as JSON and an HTML report")
    evaluate.add_argument(
        "-o", "--output", type=Path, required=True, help="the new folder for the reports"
    )
    add_processing(evaluate)
    add_topic(evaluate, "truth", "the objects' whole surfaces (default: /truth, if it is there)")
    return parser.parse_args(argv)
