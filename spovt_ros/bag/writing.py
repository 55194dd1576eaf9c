"""Writes bags. An output appears whole or not at all, and never takes the place of another."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.convert.converter import LATCH
from rosbags.typesys import Stores, get_typestore

from spovt_model.files import atomic
from spovt_ros.bag.messages import STORE, TF, Record, is_static
from spovt_ros.bag.reading import check_sqlite_path

FILE_STORAGES = {".mcap": "mcap", ".db3": "sqlite3"}

type Write = Callable[[Record], None]


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise ValueError(f"{path} exists already: remove it or choose another output")


@contextmanager
def new_path(path: Path) -> Iterator[Path]:
    """Give a draft to make a file or folder at, which becomes `path` if the block succeeds."""
    refuse_existing(path)
    with atomic(path) as draft:
        yield draft
        refuse_existing(path)  # it may have appeared during a long run


@contextmanager
def new_bag(path: Path, storage: str = "mcap") -> Iterator[Write]:
    """Give a function that writes a record. `storage` is that of a rosbag2 folder."""
    with new_path(path) as draft:
        writer: AbstractContextManager[Write]
        if path.suffix == ".bag":
            writer = ros1_bag(draft)
        elif path.suffix in FILE_STORAGES:
            writer = rosbag2_file(draft)
        else:
            writer = rosbag2_folder(draft, storage)
        try:
            with writer as write:
                yield write
        except sqlite3.Error as error:  # how SQLite reports a full disk
            raise OSError(f"cannot write {path}: {error}") from error


@contextmanager
def rosbag2_folder(path: Path, storage: str) -> Iterator[Write]:
    if storage == "sqlite3":
        check_sqlite_path(path)
    plugin = rosbag2.StoragePlugin[storage.upper()]
    with rosbag2.Writer(path, version=9, storage_plugin=plugin) as writer:

        @cache
        def connection(topic: str, kind: str) -> Any:
            # A listener of /tf_static asks for transient-local, and hears no other publisher.
            qos = LATCH if is_static(topic) else []
            return writer.add_connection(topic, kind, typestore=STORE, offered_qos_profiles=qos)

        yield lambda r: writer.write(connection(r.topic, r.kind), r.time, r.cdr())


@contextmanager
def rosbag2_file(path: Path) -> Iterator[Write]:
    """The storage file of a folder, which is a bag by itself."""
    folder = path.with_name("folder")
    with rosbag2_folder(folder, FILE_STORAGES[path.suffix]) as write:
        yield write
    (folder / f"folder{path.suffix}").rename(path)


@contextmanager
def ros1_bag(path: Path) -> Iterator[Write]:
    store = get_typestore(Stores.ROS1_NOETIC)
    lacking = [kind for kind in STORE.fielddefs if kind == TF or kind.startswith("spovt_ros/")]
    store.register({kind: STORE.fielddefs[kind] for kind in lacking})
    with rosbag1.Writer(path) as writer:

        @cache
        def connection(topic: str, kind: str) -> Any:
            latching = int(is_static(topic))
            return writer.add_connection(topic, kind, typestore=store, latching=latching)

        def write(record: Record) -> None:
            data = record.data if record.ros1 else as_ros1(record)
            writer.write(connection(record.topic, record.kind), record.time, data)

        yield write


def as_ros1(record: Record) -> memoryview:
    """By way of the message, which refuses damaged data and takes either byte order."""
    data = STORE.serialize_cdr(record.message(), record.kind, little_endian=True)
    return STORE.cdr_to_ros1(data, record.kind)
