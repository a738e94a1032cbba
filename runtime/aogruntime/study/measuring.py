"""From a process's scores to a measurement: a threshold from held-back patches, and counts on the test patches."""

import base64
import io
import math

import numpy as np
from attrs import frozen
from PIL import Image

from aogruntime.arrays import Bytes, Floats
from aogruntime.study import isolating
from aogruntime.study.information import at_rates, choose_threshold
from aogruntime.study.material import Material, Specimens, Split, Subject
from aogruntime.study.results import Estimate, Measurement, Patches, Setting

_SHOWN = 8  # Patches of each class that are kept for the report and for people.
_LARGEST_SHOWN = 100


@frozen(eq=False)
class Exam:
    """The held-back and the test places of one node."""

    material: Material
    held_back: Specimens
    test: Specimens

    @staticmethod
    def of(subject: Subject, negatives: int) -> "Exam":
        """`negatives` is a multiple of the design's samples."""
        samples = subject.material.design.samples
        held_back = subject.specimens(Split.HELD_BACK, samples // 2, negatives * samples // 2)
        return Exam(subject.material, held_back, subject.specimens(Split.TEST, samples, negatives * samples))

    @property
    def specimens(self) -> tuple[Specimens, Specimens]:
        return self.held_back, self.test

    def crops(self, shape: tuple[int, int], context: int = 0) -> list[Bytes]:
        return [isolating.crop(self.material.scenes, each.sites, shape, context) for each in self.specimens]

    def measure(self, setting: Setting, scores: list[Floats], tiles: Bytes | None) -> Measurement:
        """`scores` are held-back and test. `tiles` show the test places."""
        threshold = choose_threshold(scores[0], self.held_back.true, self.held_back.examples)
        passed, true = scores[1] >= threshold, self.test.true
        pictures = self.test.sites.scenes - self.material.splits[Split.TEST][0]
        raw, normalised = at_rates(passed[true].mean(), passed[~true].mean())
        resampled = at_rates(*(self.material.bootstrap.rates(passed[rows], pictures[rows]) for rows in (true, ~true)))
        hits, misses, false_alarms, rejections = (int((a & b).sum()) for a in (true, ~true) for b in (passed, ~passed))
        return Measurement(
            setting,
            threshold if math.isfinite(threshold) else None,
            hits,
            misses,
            false_alarms,
            rejections,
            raw=round(float(raw * true.sum()), 1),
            normalised=Estimate.of(float(normalised), resampled[1]),
            patches=None if tiles is None else self._patches(setting, scores[1], false_alarms, tiles),
        )

    def _patches(self, setting: Setting, scores: Floats, false_alarms: int, tiles: Bytes) -> Patches:
        random, true = self.material.random(setting), self.test.true
        hardest = np.flatnonzero(~true)[np.argsort(-scores[~true], kind="stable")[: max(false_alarms, _SHOWN)]]
        positives, negatives = (random.permutation(rows)[:_SHOWN] for rows in (np.flatnonzero(true), hardest))
        tiles, file = tiles[[*positives, *negatives]], io.BytesIO()
        if (shrink := _LARGEST_SHOWN / min(tiles.shape[1:])) < 1:
            tiles = isolating.resize(tiles, (round(shrink * tiles.shape[2]), round(shrink * tiles.shape[1])))
        Image.fromarray(isolating.join(tiles)).save(file, "PNG")
        png, (height, width) = base64.b64encode(file.getvalue()).decode(), tiles.shape[1:]
        return Patches(png, width, height, len(positives), len(negatives), len(hardest) / int((~true).sum()))
