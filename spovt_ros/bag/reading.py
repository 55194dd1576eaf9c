"""Reads rosbag2 in MCAP or sqlite3, ROS 1 bags, and MCAP files in either encoding."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from mcap.reader import SeekingReader
from rosbags import rosbag1, rosbag2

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
        if topics:
            with readable(self.path):
                yield from self._read(set(topics))


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """The readers meet a damaged file with the errors of zstd, SQLite, struct and many more."""
    try:
        yield
    except Exception as error:
        cause = str(error) or type(error).__name__
        raise ValueError(f"{path} is damaged or is no bag: {cause}") from error


def topic_of(name: str, kind: str) -> Topic:
    """In the spelling of ROS 2: with a leading slash, and a type such as `package/msg/Type`."""
    kind = kind.replace("/", "/msg/") if kind.count("/") == 1 else kind
    return Topic("/" + name.removeprefix("/"), TF if kind == "tf/msg/tfMessage" else kind)


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise ValueError(f"{path} has no metadata.yaml: name a bag file in it, or a rosbag2 folder")
    with ExitStack() as stack:
        with readable(path):
            if path.is_file() and path.suffix == ".mcap":
                bag = from_mcap(path, stack.enter_context(path.open("rb")))
            else:
                ros1 = path.is_file() and path.suffix == ".bag"
                reader: Any = rosbag1.Reader(path) if ros1 else rosbag2.Reader(path)
                bag = from_rosbags(path, stack.enter_context(reader), ros1)
        yield bag


def from_rosbags(path: Path, reader: Any, ros1: bool) -> Bag:
    topics = {c.id: topic_of(c.topic, c.msgtype) for c in reader.connections}
    counts: Counter[Topic] = Counter()
    for connection in reader.connections:
        counts[topics[connection.id]] += connection.msgcount

    def read(wanted: set[Topic]) -> Iterator[Record]:
        connections = [c for c in reader.connections if topics[c.id] in wanted]
        for connection, time, data in reader.messages(connections):
            yield Record(*topics[connection.id], time, data, ros1)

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
