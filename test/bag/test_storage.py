"""Reading and writing each kind of bag."""

import resource
import sqlite3

import numpy as np
import pytest
import yaml
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability

from spovt_ros.bag.messages import header_at, record_of, tf_message
from spovt_ros.bag.reading import open_bag
from spovt_ros.bag.writing import new_bag

KINDS = [("a", "mcap"), ("a", "sqlite3"), ("a.mcap", "mcap"), ("a.db3", "mcap"), ("a.bag", "mcap")]
STATIC = record_of("/tf_static", 1, tf_message(header_at(0, "base"), "lidar", np.eye(4)))


def contents(path):
    with open_bag(path) as bag:
        return sorted((r.time, r.topic, r.kind, bytes(r.cdr())) for r in bag.records(bag.counts))


@pytest.mark.parametrize(("name", "storage"), KINDS)
def test_messages_come_back_byte_for_byte(write, drive, name, storage, tmp_path):
    path = write(drive, name, storage)
    assert contents(path) == sorted((r.time, r.topic, r.kind, bytes(r.data)) for r in drive)
    assert list(tmp_path.iterdir()) == [path]
    assert path.is_file() == ("." in name)


@pytest.mark.parametrize(("name", "storage"), KINDS)
def test_a_bag_describes_its_own_types_and_latches_static_tf(write, drive, name, storage):
    with AnyReader([write([STATIC, *drive], name, storage)]) as reader:
        decoded = {c.topic: reader.deserialize(d, c.msgtype) for c, _, d in reader.messages()}
        (static,) = reader.topics["/tf_static"].connections
    assert decoded["/points"].width == 400
    assert decoded["/odometry"].pose.pose.position.x == 2
    if name.endswith(".bag"):
        assert static.ext.latching == 1
    else:
        assert static.ext.offered_qos_profiles[0].durability == QosDurability.TRANSIENT_LOCAL


def test_metadata_with_another_qos_than_the_storage_hides_no_message(write, drive):
    path = write([STATIC, *drive])
    expected, metadata = contents(path), yaml.safe_load((path / "metadata.yaml").read_text())
    for topic in metadata["rosbag2_bagfile_information"]["topics_with_message_count"]:
        topic["topic_metadata"]["offered_qos_profiles"] = []
    (path / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert contents(path) == expected


def test_a_bag_needs_no_definitions_as_before_iron(write, drive):
    path = write(drive, "old.db3")
    expected = contents(path)
    database = sqlite3.connect(path)
    database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    database.close()
    assert contents(path) == expected


@pytest.mark.parametrize("name", ["a", "a.mcap", "a.db3", "a.bag"])
def test_an_interrupted_bag_leaves_nothing(write, drive, tmp_path, name):
    def interrupted():
        yield from drive
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(interrupted(), name)
    assert not list(tmp_path.iterdir())


def test_a_path_that_sqlite_would_misread_is_refused(write, drive, tmp_path):
    for name in ("run#1", "run?", "run%20"):
        with pytest.raises(ValueError, match="cannot have"):
            write(drive, name, "sqlite3")
        assert contents(write(drive, name, "mcap"))
    with pytest.raises(ValueError, match="cannot have"):
        contents(write(drive, "a.db3").rename(tmp_path / "a#1.db3"))


@pytest.mark.parametrize("name", ["a", "a.db3", "a.bag"])
def test_a_full_disk_leaves_nothing(write, drive, tmp_path, name):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**24, limits[1]))
    try:
        with pytest.raises(OSError, match=r"too large|cannot write"):
            write(drive * 1000, name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


def test_a_file_that_appears_during_writing_is_kept(tmp_path):
    path = tmp_path / "a.mcap"
    with pytest.raises(ValueError, match="exists already"), new_bag(path):
        path.write_text("precious")
    assert path.read_text() == "precious"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag"])
def test_a_damaged_file_is_read_or_refused_by_name(write, drive, name):
    path, rng, refusals = write(drive, name), np.random.default_rng(0), []
    whole = np.fromfile(path, np.uint8)
    for trial in range(20):
        data = whole[: rng.integers(len(whole))] if trial % 2 else whole.copy()
        data = np.where(rng.random(len(data)) < 0.002, rng.integers(256), data).astype(np.uint8)
        data.tofile(path)
        try:
            with open_bag(path) as bag:
                assert sum(1 for _ in bag.records(bag.counts)) >= bag.counts.total()
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) >= 10
    assert all(refusal.startswith(str(path)) for refusal in refusals)
