"""The scene pipeline: crop, track, complete."""

import heapq
from dataclasses import replace
from itertools import batched
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from spovt_model.objects import UNLABELLED, Box, Completion, Partial, has_extent
from spovt_model.scene.cropping import Crop, crop_objects
from spovt_model.scene.labels import LabelledCloud
from spovt_model.scene.objects import UNKNOWN_PART, SceneObject, Status
from spovt_model.scene.schema import SettingError
from spovt_model.scene.sensor import SensorPose
from spovt_model.scene.settings import SceneSettings
from spovt_model.scene.timing import timed
from spovt_model.scene.tracking import Track, Tracker

if TYPE_CHECKING:
    from spovt_model.completer import Completer

BATCH = 64  # objects that go through the networks together, which bounds their memory


class ScenePipeline:
    """Completes every object of one cloud after another.

    Attributes:
        settings: may be replaced between clouds.
        timings: the seconds that each stage took on the last cloud.
    """

    def __init__(self, completer: "Completer", settings: SceneSettings | None = None) -> None:
        self.completer = completer
        self.settings = settings or SceneSettings()
        self.tracker = Tracker()
        self.timings: dict[str, float] = {}
        self._due: tuple[dict[int, Partial], list[Track], SensorPose] | None = None
        self.check(self.settings)

    def check(self, settings: SceneSettings) -> None:
        """Refuse settings that ask for a category which the model lacks."""
        labels, known = settings.labels, self.completer.categories
        name = "labels.classes" if labels.has_classes else "labels.category"
        for category in (
            labels.class_categories.values() if labels.has_classes else [labels.category]
        ):
            if category not in known:
                raise SettingError(
                    f"{name}: the model has no {category!r}, only {', '.join(known)}"
                )

    def complete(
        self, cloud: LabelledCloud, pose: SensorPose | None = None, stamp: float | None = None
    ) -> list[SceneObject]:
        """The cloud's objects, in its frame.

        Args:
            pose: by default the sensor is at the origin and z is up.
            stamp: in seconds. Without one the cloud stands alone: tracking neither sees nor
                changes it.

        Raises:
            ValueError: for a cloud past the limits, or a part that its category lacks.
        """
        pose, settings = pose or SensorPose(), self.settings
        self.timings = {}
        with timed(self.timings, "crop"):
            crops = crop_objects(cloud, settings, pose.up)
            for crop in crops:
                self._check_labels(crop)
            partials = {
                index: Partial(crop.points, crop.category, crop.parts)
                for index, crop in enumerate(crops)
                if len(crop.points) >= settings.completion.min_points and has_extent(crop.points)
            }
        if stamp is not None and settings.tracking.enabled:
            with timed(self.timings, "complete"):
                self.catch_up()
            tracks = self._track(crops, partials, pose, stamp)
            ids = [track.id for track in tracks]
            with timed(self.timings, "complete"):
                completions = self._refresh(partials, tracks, pose)
        else:
            ids = list(range(1, len(crops) + 1))
            with timed(self.timings, "complete"):
                completions = self._complete(partials, pose)
        return [self._describe(ids[i], crop, completions.get(i)) for i, crop in enumerate(crops)]

    def catch_up(self) -> None:
        """Renew the surfaces whose turn it was in the last cloud, for the clouds to come.

        The next cloud would do that first. Calling this in between shortens its wait, and changes
        no result.
        """
        due, self._due = self._due, None
        if due:
            self._renew(*due)

    def _check_labels(self, crop: Crop) -> None:
        if (names := self.completer.categories.get(crop.category)) is None:
            raise ValueError(f"the model has no category {crop.category!r}")
        if crop.parts is not None and crop.parts.max() >= len(names):
            raise ValueError(
                f"a {crop.category} has the parts 0 to {len(names) - 1} ({', '.join(names)}), "
                f"not {crop.parts.max()}"
            )

    def _track(
        self, crops: list[Crop], partials: dict[int, Partial], pose: SensorPose, stamp: float
    ) -> list[Track]:
        """Give each partial its steadied box, and return the tracks of all crops."""
        with timed(self.timings, "pose"):
            estimates = [
                estimate
                for batch in batched(partials.values(), BATCH)
                for estimate in self.completer.estimate_boxes(
                    list(batch), up=pose.up, viewpoint=pose.viewpoint
                )
            ]
        with timed(self.timings, "track"):
            tracks = self.tracker.follow(crops, pose, stamp, self.settings.tracking)
            for index, (estimate, front) in zip(partials, estimates, strict=True):
                box = self.tracker.steady(tracks[index], estimate, front)
                partials[index] = replace(partials[index], box=box)
        return tracks

    def _refresh(
        self, partials: dict[int, Partial], tracks: list[Track], pose: SensorPose
    ) -> dict[int, Completion]:
        """An object's shape lasts. Where there are many, only those without a surface that fits
        go through the networks now, and the neediest of the others in `catch_up`."""
        settings, turns = self.settings.completion, self.settings.tracking.refresh
        kept: dict[int, Completion] = {}
        for index, partial in partials.items() if len(partials) > turns else ():
            if (earlier := tracks[index].recent_completion()) and (
                out := self.completer.reuse(earlier, partial, settings.num_points, settings.seed)
            ):
                kept[index] = out
        missing = {index: partial for index, partial in partials.items() if index not in kept}
        fresh = self._renew(missing, tracks, pose)
        due = heapq.nlargest(turns - len(fresh), kept, lambda index: tracks[index].need())
        self._due = {index: partials[index] for index in due}, tracks, pose
        return kept | fresh

    def _renew(
        self, partials: dict[int, Partial], tracks: list[Track], pose: SensorPose
    ) -> dict[int, Completion]:
        completions = self._complete(partials, pose)
        for index, completion in completions.items():
            tracks[index].remember(completion)
        return completions

    def _complete(self, partials: dict[int, Partial], pose: SensorPose) -> dict[int, Completion]:
        settings = self.settings.completion
        completions = [
            completion
            for batch in batched(partials.values(), BATCH)
            for completion in self.completer.complete_batch(
                list(batch),
                num_points=settings.num_points,
                up=pose.up,
                viewpoint=pose.viewpoint,
                seed=settings.seed,
            )
        ]
        return dict(zip(partials, completions, strict=True))

    def _describe(self, object_id: int, crop: Crop, out: Completion | None) -> SceneObject:
        if out is not None and out.confidence >= self.settings.completion.min_confidence:
            status, box = Status.COMPLETED, Box(out.center, out.size, out.rotation)
            points, parts, observed = out.points, out.parts, out.observed
        else:
            status = Status.TOO_FEW_POINTS if out is None else Status.LOW_CONFIDENCE
            points, observed = crop.points, np.ones(len(crop.points), bool)
            given = np.full(len(points), UNLABELLED) if crop.parts is None else crop.parts
            parts = np.where(given == UNLABELLED, UNKNOWN_PART, given).astype(np.uint8)
            box = bounding_box(points)
        categories = self.completer.categories
        return SceneObject(
            id=object_id,
            status=status,
            class_id=crop.class_id,
            instance_id=crop.instance_id or 0,
            category=crop.category,
            category_index=list(categories).index(crop.category),
            part_names=tuple(categories[crop.category]),
            points=points,
            parts=parts,
            observed=observed,
            box=box,
            confidence=0.0 if out is None else out.confidence,
            points_seen=len(crop.points),
        )


def bounding_box(points: NDArray[np.float64]) -> Box:
    low, high = points.min(axis=0), points.max(axis=0)
    return Box((low + high) / 2, high - low, np.eye(3))
