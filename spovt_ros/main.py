"""The executable `completion_node`."""

import gc
import os
import signal
import sys


def main() -> int:
    # Set before the slow imports, so that Ctrl-C is orderly at any time, also when pressed twice.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    # Threads that spin while they wait slow a frame down severalfold when a core is busy elsewhere.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.logging import get_logger
    from rclpy.signals import SignalHandlerOptions

    from spovt_ros.node import CompletionNode, explain

    try:
        rclpy.init(args=sys.argv, signal_handler_options=SignalHandlerOptions.NO)
        node = CompletionNode()
    except (ValueError, OSError, RuntimeError) as error:
        get_logger("completion_node").fatal(explain(error))
        return 1

    gc.freeze()  # a full collection of PyTorch's objects would stall a frame
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not signals:
        executor.spin_once()  # returns at least with the node's timers
    node.destroy_node()
    rclpy.shutdown()
    return 0
