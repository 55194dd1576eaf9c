"""`bag complete`: a new bag with the node's outputs, and the inputs that they were made from."""

import sys
from argparse import Namespace
from collections import Counter
from contextlib import suppress

import numpy as np

from spovt_ros.bag.inputs import COMPLETED_OBJECTS, COMPLETED_POINTS
from spovt_ros.bag.messages import Record, record_of
from spovt_ros.bag.reading import open_bag
from spovt_ros.bag.replay import Replay
from spovt_ros.bag.transforms import tf_topics
from spovt_ros.bag.writing import new_bag

COARSEST = 0.01  # metres


def run(options: Namespace) -> None:
    statuses: Counter[str] = Counter()
    reach = 0.0
    with open_bag(options.bag) as bag, new_bag(options.output, options.storage) as write:
        replay = Replay(bag, options)
        for event in replay.run(also=tf_topics(bag)):
            if not isinstance(event, Record):
                write(record_of(COMPLETED_POINTS, event.time, event.points))
                write(record_of(COMPLETED_OBJECTS, event.time, event.listed))
                statuses.update(item.status.name for item in event.objects)
                reach = max([reach, *(abs(item.box.center).max() for item in event.objects)])
            elif not options.results_only and event.topic != COMPLETED_POINTS:
                with suppress(ValueError):  # too damaged to change its encoding
                    write(event)
    if (step := np.spacing(np.float32(reach))) > COARSEST:
        print(
            f"Objects are up to {reach:,.0f} m from their frame's origin, where the float32 of "
            f"{COMPLETED_POINTS} has steps of {step:.2f} m. Record clouds in a local frame",
            file=sys.stderr,
        )
    objects = ", ".join(f"{count:,} {name}" for name, count in sorted(statuses.items()))
    print(f"Wrote {replay.completed:,} of {replay.frames:,} frames to {options.output}")
    print(f"Objects: {objects or 'none; `bag inspect` lists the classes in the bag'}")
