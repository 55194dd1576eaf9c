"""`bag evaluate` from end to end, and its page in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from samples import car_side, records

from spovt_ros.bag.messages import BUILDER, SECOND, header_at, record_of

# Appended to the report: it works the controls, and leaves what it saw in the page.
USER = """<script type="module">
const canvas = document.getElementById("view"), controls = document.forms.controls.elements;
const look = () => canvas.toDataURL();
const change = (control) => control.dispatchEvent(new Event("change", { bubbles: true }));
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
const pictures = [look()];
canvas.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
pictures.push(look());
canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: 100 }));
pictures.push(look());
controls.truth.click();
pictures.push(look());
for (const name of ["scene", "object"]) {
  controls[name].selectedIndex = 1;
  change(controls[name]);
  pictures.push(look());
}
onload = () => document.body.replaceChildren(JSON.stringify({
  painted: data.filter((value, index) => index % 4 == 3 && value).length,
  pictures: new Set(pictures).size,
  plots: [...document.images].map((image) => image.naturalWidth > 0),
  heading: document.querySelector("h1").textContent,
  fetched: performance.getEntriesByType("resource").length,
}));
</script>"""


@pytest.fixture
def evaluate(bag, write, tmp_path):
    def report(content, *options):
        assert bag("evaluate", write(content), "-o", tmp_path / "report", *options).code == 0
        return json.loads((tmp_path / "report/report.json").read_text())

    return report


def with_truth(drive, frame="velodyne"):
    """Each scan as its own truth, recorded after all of the scans."""
    scans = [record for record in drive if record.topic == "/points"]
    for record in scans:
        message = replace(record.message(), header=header_at(record.time, frame))
        yield record_of("/whole", record.time + SECOND, message)


def test_the_demo_has_every_score(demo):
    report = demo.report
    assert report["frames"] == {"in_bag": 8, "completed": 8}
    assert report["objects"]["COMPLETED"] == len(report["by_object"]) == 24
    for name in ("cd_l1_cm", "cd_l2", "f_score", "miou_percent", "fidelity_cm"):
        assert report["scores"][name]["views"] == 24
    assert report["scores"]["wobble_deg"]["views"] == 21
    assert report["categories"] == {"car": report["scores"]}
    total = report["latency_ms"]["total"]
    assert report["latency_ms"]["complete"]["median"] < total["median"] <= total["p95"]


def test_completion_beats_the_input_alone(demo):
    scores = demo.report["scores"]
    assert scores["cd_l1_cm"]["mean"] < 0.8 * scores["cd_l1_cm"]["input"]
    assert scores["miou_percent"]["mean"] > 40


def test_truth_that_is_recorded_late(evaluate, drive):
    report = evaluate([*drive, *list(with_truth(drive))[1:]], "--truth-topic", "whole")
    assert report["scores"]["cd_l1_cm"]["views"] == 2
    assert report["scores"]["cd_l1_cm"]["input"] == pytest.approx(0, abs=1e-4)
    assert "miou_percent" not in report["scores"]
    assert "1 of 3 completed objects have no truth" in report["notes"][0]


def test_truth_that_cannot_be_used(refused, write, drive, tmp_path):
    command = ("evaluate", write([*drive, *with_truth(drive, "odom")]), "-o", tmp_path / "report")
    assert "frame, 'velodyne', not 'odom'" in refused(*command, "--truth-topic", "/whole")
    assert "--truth-topic one of" in refused(*command, "--truth-topic", "/absent")


def test_steadiness_without_truth_pose_or_tracking(evaluate, drive):
    scans = [record for record in drive if record.topic == "/points"]
    report = evaluate(scans, "--set", "tracking.enabled=false")
    assert report["scores"].keys() == {
        "fidelity_cm",
        "wobble_deg",
        "flips_percent",
        "size_change_cm",
    }
    assert report["scores"]["wobble_deg"]["views"] == 2


def test_a_bag_without_objects_has_only_latency(evaluate):
    road = BUILDER.cloud(header_at(1, "velodyne"), records(car_side(), label=40))
    report = evaluate([record_of("/points", 1, road)])
    assert report["scores"] == {}
    assert report["latency_ms"]["total"]["median"] > 0


def test_the_page_works_in_a_browser(demo, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    page = tmp_path / "alone.html"
    page.write_text((demo.folder / "report.html").read_text("utf-8") + USER, "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}"]
    dom = subprocess.run([*command, page.as_uri()], capture_output=True, text=True, timeout=120)
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom.stdout, re.DOTALL)[1]))
    assert seen["painted"] > 2000
    assert seen["pictures"] == 6
    assert len(seen["plots"]) >= 5
    assert all(seen["plots"])
    assert seen["heading"] == f"Completion of {demo.bag}"  # whose name looks like HTML
    assert seen["fetched"] == 0
