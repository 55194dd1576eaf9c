"""`bag complete`: a new bag with the node's outputs, and the inputs that they were made from."""

from argparse import Namespace
from collections import Counter
from contextlib import suppress

from spovt_ros.bag.inputs import COMPLETED_OBJECTS, COMPLETED_POINTS
from spovt_ros.bag.messages import Record, record_of
from spovt_ros.bag.reading import open_bag
from spovt_ros.bag.replay import Replay
from spovt_ros.bag.transforms import tf_topics
from spovt_ros.bag.writing import new_bag


def run(options: Namespace) -> None:
    statuses: Counter[str] = Counter()
    with open_bag(options.bag) as bag, new_bag(options.output, options.storage) as write:
        replay = Replay(bag, options)
        for event in replay.run(also=tf_topics(bag)):
            if not isinstance(event, Record):
                write(record_of(COMPLETED_POINTS, event.time, event.points))
                write(record_of(COMPLETED_OBJECTS, event.time, event.listed))
                statuses.update(item.status.name for item in event.objects)
            elif not options.results_only and event.topic != COMPLETED_POINTS:
                with suppress(ValueError):  # too damaged to change its encoding
                    write(event)
    objects = ", ".join(f"{count:,} {name}" for name, count in sorted(statuses.items()))
    print(f"Wrote {replay.completed:,} of {replay.frames:,} frames to {options.output}")
    print(f"Objects: {objects or 'none; `bag inspect` lists the classes in the bag'}")
