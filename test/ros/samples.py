"""Messages for tests: plain objects with the attributes of the ROS messages, as a bag gives."""

from types import SimpleNamespace as Message

import numpy as np

from spovt_model.data.generated import generate
from spovt_ros.clouds import field_layout


def header(stamp=1.0, frame="velodyne"):
    sec, nanosec = divmod(round(stamp * 1e9), 10**9)
    return Message(stamp=Message(sec=sec, nanosec=nanosec), frame_id=frame)


def layout(text, step):
    """A record type from entries like `ring:u2@16`. Without a type, a field is a float32."""
    names, formats, offsets = [], [], []
    for entry in text.replace("xyz", "x@0 y@4 z@8").split():
        field, offset = entry.split("@")
        name, _, kind = field.partition(":")
        names.append(name), formats.append(kind or "f4"), offsets.append(int(offset))
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": step})


def records(points, kind=None, **values):
    cloud = np.zeros(len(points), kind or layout("xyz label:u4@12", 16))
    cloud["x"], cloud["y"], cloud["z"] = np.transpose(points)
    for name, value in values.items():
        cloud[name] = value
    return cloud


def cloud_message(cloud, height=1, padding=0, big=False, **where):
    width = len(cloud) // height
    stored = cloud.astype(cloud.dtype.newbyteorder(">")) if big else cloud
    rows = np.frombuffer(stored.tobytes(), np.uint8).reshape(height, width * cloud.itemsize)
    return Message(
        header=header(**where),
        height=height,
        width=width,
        fields=[Message(**field) for field in field_layout(cloud.dtype)],
        is_bigendian=big,
        point_step=cloud.itemsize,
        row_step=width * cloud.itemsize + padding,
        data=np.pad(rows, ((0, 0), (0, padding)), constant_values=255).tobytes(),
        is_dense=True,
    )


def image_message(pixels, encoding, padding=0, **where):
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1)
    return Message(
        header=header(**where),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(pixels.dtype.byteorder == ">"),
        step=rows.shape[1] + padding,
        data=np.pad(rows, ((0, 0), (0, padding))).tobytes(),
    )


def camera_info(width, height, focal, **where):
    cx, cy = (width - 1) / 2, (height - 1) / 2
    return Message(
        header=header(**where),
        width=width,
        height=height,
        k=[focal, 0.0, cx, 0.0, focal, cy, 0.0, 0.0, 1.0],
        p=[focal, 0.0, cx, 0.0, 0.0, focal, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
        binning_x=0,
        binning_y=0,
        roi=Message(x_offset=0, y_offset=0, width=0, height=0),
    )


def odometry(stamp, position, quaternion):
    pose = Message(
        position=Message(**dict(zip("xyz", map(float, position), strict=True))),
        orientation=Message(**dict(zip("xyzw", map(float, quaternion), strict=True))),
    )
    return Message(header=header(stamp, "odom"), child_frame_id="base", pose=Message(pose=pose))


def car_side(x=8.0, y=4.0, count=400, seed=0):
    """The half of a generated car that faces a sensor on a roof at the origin."""
    points, _ = generate("car", np.random.default_rng(seed), 2 * count + 200)
    return points[np.argsort(points[:, 1] * np.sign(y))[:count]][::-1] + np.array([x, y, -1.7])


def two_cars(**where):
    """A cloud in SemanticKITTI's labels: cars 1 and 2, ten points of car 3, and some road."""
    shapes = [car_side(), car_side(-9, -4, seed=1), car_side(30, 4, 10), car_side(0, 9) * [1, 1, 2]]
    labels = np.repeat(
        [10 + (1 << 16), 252 + (2 << 16), 10 + (3 << 16), 40], list(map(len, shapes))
    )
    return cloud_message(records(np.concatenate(shapes), label=labels), **where)


def as_ros(message, kind):
    """The real message of class `kind` with the values of a plain one."""
    result = kind()
    for name, value in vars(message).items():
        if isinstance(value, Message):
            value = as_ros(value, type(getattr(result, name)))
        elif name == "fields":
            from sensor_msgs.msg import PointField

            value = [as_ros(field, PointField) for field in value]
        setattr(result, name, value)
    return result


def mutated(message, rng):
    """The cloud or image with up to three things about it changed at random."""

    def number(value, bits):
        choices = [0, 1, value - 1, value + 1, 2 * value, value // 2, -1, rng.integers(2**bits)]
        return int(choices[rng.integers(len(choices))]) % 2**bits

    for _ in range(rng.integers(1, 4)):
        data, fields = np.frombuffer(message.data, np.uint8).copy(), vars(message).get("fields")
        field = (
            fields[rng.integers(len(fields))] if fields else Message(offset=0, datatype=0, count=0)
        )
        words = data[: len(data) // 4 * 4].view("f4")
        match rng.integers(9):
            case 0:
                sizes = {"width", "height", "point_step", "row_step", "step"} & set(vars(message))
                name = rng.choice(sorted(sizes))
                setattr(message, name, number(getattr(message, name), 32))
            case 1:
                name = rng.choice(["offset", "count", "datatype"])
                setattr(field, name, number(getattr(field, name), 8 if name == "datatype" else 32))
            case 2:
                field.name = str(rng.choice(["", "x", "z", "label", "_", "é\n"]))
            case 3:
                message.is_bigendian = not message.is_bigendian
            case 4:
                data = np.resize(data, number(len(data), 14))
            case 5:
                hit = rng.random(len(data)) < rng.choice([0.002, 0.05, 1])
                data[hit] = rng.integers(256, size=hit.sum())
            case 6:
                special = rng.choice([np.nan, np.inf, -np.inf, 0, 1e-45, 1e-20, 1, 9e7, 3e38])
                if rng.random() < 0.5:
                    words[rng.random(len(words)) < 0.1] = special
                else:
                    words[np.arange(len(words)) % 4 < rng.integers(1, 4)] = special
            case 7:
                with np.errstate(all="ignore"):
                    words[np.arange(len(words)) % 4 < 3] *= rng.choice([1e-30, 1e-6, 1e3, 1e6, -1])
            case 8:
                message.header.stamp.sec = number(message.header.stamp.sec, 32) - 2**31
        message.data = data.tobytes()
    return message
