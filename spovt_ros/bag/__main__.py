"""`python -m spovt_ros.bag`, which is also `ros2 run spovt_ros bag`."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from spovt_ros.bag.arguments import parse_arguments


def main(argv: Sequence[str] | None = None) -> int:
    options = parse_arguments(argv)
    # Like Ctrl-C, a kill unwinds the stack, which removes an unfinished output.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # leave the cores to the networks
    try:
        import_module(f"spovt_ros.bag.commands.{options.command}").run(options)
    except BrokenPipeError:  # as in `bag inspect BAG | head`
        return 128 + signal.SIGPIPE
    except (ValueError, OSError) as error:
        print(f"bag {options.command}:", *str(error).split(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"bag {options.command}: interrupted", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
