"""The `spovt` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

import tyro

COMMANDS = {
    "complete": "complete the objects in a file or folder",
    "inspect": "describe a cloud file and the settings that read it",
    "interpolate": "turn one object, or one of its parts, into another",
    "train": "train or fine-tune a model",
    "evaluate": "score a model on a data set",
    "robustness": "score a model on corrupted input",
    "export": "write a model as ONNX",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser("spovt", description="Semantic point cloud completion.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    name = parser.parse_args(argv[:1]).command
    command = import_module(f"spovt_model.commands.{name}")
    try:
        command.run(tyro.cli(command.Options, prog=f"spovt {name}", args=argv[1:]))
    except (ValueError, OSError) as error:
        print(f"spovt {name}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
