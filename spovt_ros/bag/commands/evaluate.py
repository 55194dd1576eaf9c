"""`bag evaluate`: scores and latency, as report.json and report.html."""

import json
from argparse import Namespace
from typing import Any

from spovt_ros.bag.evaluation.evaluator import Evaluator
from spovt_ros.bag.evaluation.page import render_page
from spovt_ros.bag.evaluation.summary import MEASURES, summarise
from spovt_ros.bag.inputs import TRUTH, choose_topic
from spovt_ros.bag.messages import CLOUD
from spovt_ros.bag.reading import open_bag
from spovt_ros.bag.replay import Replay, Result
from spovt_ros.bag.writing import new_path


def run(options: Namespace) -> None:
    with open_bag(options.bag) as bag, new_path(options.output) as folder:
        name = options.truth or (TRUTH if TRUTH in bag.names(CLOUD) else None)
        truth = choose_topic(bag, "truth", CLOUD, name) if name else None
        replay = Replay(bag, options)
        evaluator = Evaluator(replay.processor, replay.frames, truth is not None)
        for event in replay.run(also=[truth] if truth else []):
            if isinstance(event, Result):
                evaluator.add(event)
            elif (event.topic, event.kind) == truth:
                evaluator.add_truth(event.message())
        evaluator.finish()

        report = summarise(replay, evaluator, truth.name if truth else None)
        folder.mkdir()
        (folder / "report.json").write_text(json.dumps(report, indent=1, allow_nan=False) + "\n")
        page = render_page(report, evaluator.scenes)
        (folder / "report.html").write_text(page, "utf-8", "backslashreplace")
    show(report)
    print(f"Wrote report.json and report.html to {options.output}")


def show(report: dict[str, Any]) -> None:
    print("Objects:", ", ".join(f"{count:,} {name}" for name, count in report["objects"].items()))
    for name, score in report["scores"].items():
        before = f"  (input alone: {score['input']:.2f})" if "input" in score else ""
        print(f"  {MEASURES[name].title:22} {score['mean']:7.2f}{before}")
    total = report["latency_ms"]["total"]
    print(f"  {'Latency (ms)':22} {total['median']:7.2f}  (95th percentile: {total['p95']:.2f})")
    for note in report["notes"]:
        print(note)
