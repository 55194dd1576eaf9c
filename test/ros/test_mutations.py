import copy
import time
from collections import Counter

import numpy as np
import pytest
from samples import camera_info, car_side, cloud_message, image_message, mutated, records

from spovt_ros.clouds import output_points, positions
from spovt_ros.frames import Frame
from spovt_ros.presets import load_preset
from spovt_ros.processor import Processor


@pytest.mark.filterwarnings("error")
def test_ten_thousand_mutated_messages_give_a_refusal_or_finite_objects(completer):
    """Every tenth object has enough points for the networks, which would take minutes on all."""
    rng = np.random.default_rng(0)
    changes = {"completion.num_points": 256, "completion.min_confidence": 0.0, "pose.up": [0, 0, 1]}
    lidar, camera = (
        Processor(load_preset(name, changes), completer)
        for name in ("semantickitti", "nyu40_depth")
    )
    clouds = [
        cloud_message(records(car_side(count=count), label=label), height=2)
        for count, label in [(60, 10 + (1 << 16)), *[(24, 10 + (1 << 16)), (24, 10), (2, 252)] * 3]
    ]
    depth = image_message(rng.uniform(1, 1.1, (8, 8)).astype("f4"), "32FC1")
    info, labels = camera_info(8, 8, 20.0), image_message(np.full((8, 8), 5, "u1"), "mono8")

    outcomes, slowest = Counter(), 0.0
    for index in range(10_000):
        message = mutated(copy.deepcopy(clouds[index % 10] if index % 25 else depth), rng)
        processor = lidar if index % 25 else camera
        frame = Frame(message) if index % 25 else Frame(message, info, labels)
        start = time.process_time()
        try:
            objects = processor.process(frame)
        except ValueError:
            with pytest.raises(ValueError, match=r"cloud|field|image|limits|point_step|camera"):
                frame.decode(processor.parameters)  # so the refusal was not an accident later on
            outcomes["refused"] += 1
            continue
        finally:
            slowest = max(slowest, time.process_time() - start)
        assert np.isfinite(positions(output_points(objects))).all()
        for item in objects:
            numbers = [*item.box.center, *item.box.size, *item.box.rotation.flat, item.confidence]
            assert np.isfinite(np.float32(numbers)).all()
            outcomes[item.status.name] += 1
    assert min(outcomes[key] for key in ("refused", "COMPLETED", "TOO_FEW_POINTS")) > 300
    assert slowest < 10
