"""The figures of an evaluation, as the document that becomes report.json."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spovt_model.metrics import mean_iou
from spovt_ros.bag.evaluation.evaluator import Evaluator
from spovt_ros.bag.inputs import describe_pose
from spovt_ros.bag.replay import Replay


class Measure(NamedTuple):
    title: str
    meaning: str


MEASURES = {
    "cd_l1_cm": Measure("Chamfer L1 (cm)", "Mean distance between output and truth, both ways."),
    "cd_l2": Measure(
        "Chamfer L2 (x 10,000)", "Squared and summed both ways, with the true box's diagonal as 1."
    ),
    "f_score": Measure("F-score", "At 1 % of the true box's diagonal. Higher is better."),
    "miou_percent": Measure("Part mIoU (%)", "Pooled over each category. Higher is better."),
    "fidelity_cm": Measure("Fidelity (cm)", "From the measured points to the output."),
    "unseen_cm": Measure(
        "Unseen surface (cm)", "From points that only other frames measured to the output."
    ),
    "wobble_deg": Measure("Heading wobble (deg)", "Turn of the box's long axis between frames."),
    "flips_percent": Measure("Heading flips (%)", "Front and rear swap between frames."),
    "size_change_cm": Measure("Size change (cm)", "Of the box's three sides between frames."),
}


def means(
    rows: Sequence[dict[str, Any]], confusions: Sequence[Sequence[NDArray]]
) -> dict[str, dict[str, Any]]:
    """For each measure that applies: its mean, that of the input alone, and its count of views.

    `confusions` has those of the views, category by category.
    """
    scores: dict[str, dict[str, Any]] = {}
    for name in MEASURES:
        if name == "miou_percent" and (pools := [pool for pool in confusions if pool]):
            miou = fmean(mean_iou(np.sum(pool, axis=0)) for pool in pools)
            scores[name] = {"mean": 100 * miou, "views": sum(map(len, pools))}
        elif scored := [row for row in rows if name in row]:
            scores[name] = {"mean": fmean(row[name] for row in scored), "views": len(scored)}
            if f"{name}_input" in scored[0]:
                scores[name]["input"] = fmean(row[f"{name}_input"] for row in scored)
    return scores


def latencies(frames: Sequence[dict[str, Any]]) -> dict[str, dict[str, float]]:
    """The median, 95th percentile and maximum of each stage, in milliseconds."""
    summary = {}
    for stage in frames[0]["ms"]:
        marks = np.percentile([frame["ms"][stage] for frame in frames], [50, 95, 100]).tolist()
        summary[stage] = dict(zip(("median", "p95", "max"), marks, strict=True))
    return summary


def notes(rows: Sequence[dict[str, Any]], has_truth: bool) -> Iterator[str]:
    """Why scores that one would expect are missing."""
    if not rows:
        yield "No object was completed, so only latency is measured."
        return
    if not has_truth:
        yield "The bag has no truth topic, so there is no Chamfer distance, F-score or mIoU."
    elif lacking := sum("f_score" not in row for row in rows):
        yield (
            f"{lacking:,} of {len(rows):,} completed objects have no truth: no truth cloud has "
            "their frame's stamp, or none of its objects lies where they were measured."
        )
    if not any("unseen_cm" in row for row in rows):
        yield (
            "Unseen surface is not measured: it takes the pose of a sensor that moves past "
            "objects which stand still."
        )


def summarise(replay: Replay, evaluator: Evaluator, truth_topic: str | None) -> dict[str, Any]:
    rows, confusions = evaluator.rows, evaluator.confusions
    topics = {role: topic.name for role, topic in replay.topics.items()}
    return {
        "bag": str(replay.bag.path),
        "topics": topics | ({"truth": truth_topic} if truth_topic else {}),
        "pose": describe_pose(replay.parameters.pose),
        "device": str(replay.processor.pipeline.completer.device),
        "frames": {"in_bag": replay.frames, "completed": replay.completed},
        "skipped": dict(replay.skipped),
        "objects": dict(evaluator.statuses),
        "scores": means(rows, list(confusions.values())),
        "categories": {
            name: means([row for row in rows if row["category"] == name], [confusions[name]])
            for name in sorted({row["category"] for row in rows})
        },
        "notes": list(notes(rows, truth_topic is not None)),
        "latency_ms": latencies(evaluator.frames),
        "parameters": {name: value for name, value, _ in replay.parameters.entries()},
        "by_frame": evaluator.frames,
        "by_object": rows,
    }
