"""Counts what happens to frames, and reports it on /diagnostics."""

import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from spovt_model.scene import SceneObject, Status

WINDOW = 5.0  # seconds that rates, times and the level look back
OUTCOMES = ("received", "processed", "dropped", "refused", "unwatched")


class Sample(NamedTuple):
    time: float
    latency: float
    timings: dict[str, float]


class Statistics:
    """Safe to use from several threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._totals = dict.fromkeys(OUTCOMES, 0)
        self._last = dict.fromkeys(OUTCOMES, -WINDOW)
        self._samples: deque[Sample] = deque(maxlen=1000)
        self._statuses: Counter[Status] = Counter()
        self._error = ""

    def count(self, outcome: str) -> None:
        with self._lock:
            self._totals[outcome] += 1
            self._last[outcome] = time.monotonic()

    def refused(self, reason: str) -> None:
        self._error = reason
        self.count("refused")

    def processed(
        self, arrival: float, timings: dict[str, float], objects: Sequence[SceneObject]
    ) -> None:
        """Note a frame that arrived at the monotonic time `arrival` and was published just now."""
        now = time.monotonic()
        with self._lock:
            self._samples.append(Sample(now, now - arrival, dict(timings)))
            self._statuses = Counter(item.status for item in objects)
        self.count("processed")

    def status(
        self, name: str, device: str, silence: str, more: dict[str, object]
    ) -> DiagnosticStatus:
        """`silence` is what to say if no frame has come lately."""
        since = time.monotonic() - WINDOW
        with self._lock:
            lately = {outcome for outcome, last in self._last.items() if last > since}
            samples = [sample for sample in self._samples if sample.time > since]
            values: dict[str, object] = {"device": device, "rate_hz": f"{rate(samples):.1f}"}
            values |= {**self._totals, **more}
            values |= {f"objects_{s.name.lower()}": self._statuses[s] for s in Status}
        if samples:
            values["latency_ms"] = f"{1000 * fmean(s.latency for s in samples):.1f}"
            values["latency_max_ms"] = f"{1000 * max(s.latency for s in samples):.1f}"
            for stage in samples[-1].timings:
                values[f"{stage}_ms"] = (
                    f"{1000 * fmean(s.timings.get(stage, 0) for s in samples):.2f}"
                )

        if "refused" in lately:
            level = DiagnosticStatus.WARN if "processed" in lately else DiagnosticStatus.ERROR
            message = self._error
        elif "dropped" in lately:
            level, message = DiagnosticStatus.WARN, "Frames come faster than they are completed"
        elif "processed" in lately:
            level, message = DiagnosticStatus.OK, "Completing"
        elif "unwatched" in lately:
            level, message = DiagnosticStatus.OK, "Idle: no output has a subscriber"
        else:
            level, message = DiagnosticStatus.WARN, silence
        pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        return DiagnosticStatus(
            level=level, name=name, message=message, hardware_id=device, values=pairs
        )


def rate(samples: list[Sample]) -> float:
    return (len(samples) - 1) / (samples[-1].time - samples[0].time) if len(samples) > 1 else 0.0
