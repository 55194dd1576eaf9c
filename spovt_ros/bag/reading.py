"""Reads rosbag2 in MCAP or sqlite3, ROS 1 bags, and MCAP files in either encoding."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from mcap.reader import SeekingReader
from rosbags import rosbag1, rosbag2

from spovt_model.io.cloud import about, parsing
from spovt_ros.bag.messages import SECOND, TF, Record


class Topic(NamedTuple):
    name: str
    kind: str


@dataclass(frozen=True)
class Bag:
    """An open bag.

    Attributes:
        counts: the number of messages of each topic that has any.
        duration: in seconds.
    """

    path: Path
    format: str
    counts: Counter[Topic]
    duration: float
    _read: Callable[[set[Topic]], Iterator[Record]]

    def names(self, kind: str) -> list[str]:
        """The topics of a message type."""
        return sorted(topic.name for topic in self.counts if topic.kind == kind)

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        """The messages of these topics, in the order in which they were recorded."""
        wanted, count = self.counts.keys() & topics, 0
        with about(self.path), parsing("bag"):
            for record in self._read(wanted) if wanted else ():
                count += 1
                yield record
            if count < (listed := sum(self.counts[topic] for topic in wanted)):
                raise ValueError(f"its index lists {listed:,} messages where it has {count:,}")


@cache
def topic_of(name: str, kind: str) -> Topic:
    """In the spelling of ROS 2: with a leading slash, and a type such as `package/msg/Type`."""
    kind = kind.replace("/", "/msg/") if kind.count("/") == 1 else kind
    return Topic("/" + name.removeprefix("/"), TF if kind == "tf/msg/tfMessage" else kind)


def check_sqlite_path(path: Path) -> None:
    """`rosbags` puts it into a URI as it is, where it could come to mean another file."""
    if re.search("[?#]|%[0-9a-fA-F]{2}", str(path)):
        raise ValueError("the path of a sqlite3 bag cannot have ?, # or % in it")


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise ValueError(f"{path} has no metadata.yaml: name a bag file in it, or a rosbag2 folder")
    if path.suffix == ".db3" or any(path.glob("*.db3")):
        check_sqlite_path(path)
    with ExitStack() as stack:
        with about(path), parsing("bag"):
            if path.is_file() and path.suffix == ".mcap":
                bag = from_mcap(path, stack.enter_context(path.open("rb")))
            else:
                ros1 = path.is_file() and path.suffix == ".bag"
                reader: Any = rosbag1.Reader(path) if ros1 else rosbag2.Reader(path)
                bag = from_rosbags(path, stack.enter_context(reader), ros1)
        yield bag


def from_rosbags(path: Path, reader: Any, ros1: bool) -> Bag:
    # A folder's own connections are those of its metadata.yaml. Where that states another QoS
    # than a storage file, as in older bags, `rosbags` would silently give none of their messages.
    files = reader.storage.storages if path.is_dir() else [reader]
    connections = [connection for file in files for connection in file.connections]
    counts: Counter[Topic] = Counter()
    for connection in connections:
        counts[topic_of(connection.topic, connection.msgtype)] += connection.msgcount

    def read(wanted: set[Topic]) -> Iterator[Record]:
        chosen = [c for c in connections if topic_of(c.topic, c.msgtype) in wanted]
        for connection, time, data in reader.messages(chosen):
            yield Record(*topic_of(connection.topic, connection.msgtype), time, data, ros1)

    return Bag(path, "ROS 1 bag" if ros1 else "rosbag2", +counts, reader.duration / SECOND, read)


def from_mcap(path: Path, file: IO[bytes]) -> Bag:
    """`rosbags` takes only files with the ROS 2 profile."""
    reader = SeekingReader(file, validate_crcs=True)
    summary = reader.get_summary()
    if summary is None or (statistics := summary.statistics) is None:
        raise ValueError("it has no index, which `mcap recover` adds")
    topics = {
        key: topic_of(channel.topic, summary.schemas[channel.schema_id].name)
        for key, channel in summary.channels.items()
        if channel.message_encoding in ("cdr", "ros1") and channel.schema_id
    }
    counts: Counter[Topic] = Counter()
    for key, topic in topics.items():
        counts[topic] += statistics.channel_message_counts.get(key, 0)

    def read(wanted: set[Topic]) -> Iterator[Record]:
        keys = {key for key, topic in topics.items() if topic in wanted}
        for _, channel, message in reader.iter_messages({summary.channels[k].topic for k in keys}):
            if channel.id in keys:
                ros1 = channel.message_encoding == "ros1"
                yield Record(*topics[channel.id], message.log_time, message.data, ros1)

    duration = (statistics.message_end_time - statistics.message_start_time) / SECOND
    return Bag(path, "MCAP", +counts, duration, read)
