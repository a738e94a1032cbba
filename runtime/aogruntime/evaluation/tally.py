"""One category's hits and mistakes, gathered picture by picture. Only columns and the worst mistakes are kept."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import Factory, define, frozen

from aogruntime.arrays import Floats, Ints, Mask
from aogruntime.evaluation.curves import Ranking
from aogruntime.evaluation.figures import Category, Mistake, Shape
from aogruntime.evaluation.matching import FALSE, IGNORED, Pairs, Rule, centre_of, pair_up, rule_for
from aogruntime.graphs import Parse
from aogruntime.labels import Annotation

MOST_MISTAKES = 16
_STRICT_OVERLAPS = np.linspace(0.5, 0.95, 10).tolist()
_KEYPOINT_CAP = 0.25
_NEAR_OVERLAP = 0.1

Ranked = tuple[tuple[float, ...], Mistake]


@frozen
class Criteria:
    threshold: float = 0.5
    overlap: float = 0.5
    distance: float = 4.0
    partial: bool = False


@define
class Tally:
    criteria: Criteria
    is_part: bool = False
    _rule: Rule = "box"
    _labelled: list[int] = Factory(list)
    _scores: list[Floats] = Factory(lambda: [np.empty(0)])
    _outcomes: list[Ints] = Factory(lambda: [np.empty((0, 1 + len(_STRICT_OVERLAPS)), int)])
    _centre_errors: list[float] = Factory(list)
    _keypoint_errors: defaultdict[str, list[float]] = Factory(lambda: defaultdict(list))
    _placed: set[str] = Factory(set)
    _misses: list[Ranked] = Factory(list)
    _false_alarms: list[Ranked] = Factory(list)

    def add(
        self, image: Path, scored: Sequence[tuple[Parse, float]], labels: Sequence[Annotation], ignored: Mask
    ) -> None:
        scored = sorted(scored, key=lambda each: -each[1])
        results, scores = [found for found, _ in scored], np.array([score for _, score in scored], float)
        self._rule = rule_for(results[0]) if results else self._rule
        pairs = pair_up(results, labels, ignored, self.criteria.distance)
        least = -self.criteria.distance if self._rule == "centre" else self.criteria.overlap
        outcomes = np.column_stack([pairs.match(len(results), ignored, each) for each in (least, *_STRICT_OVERLAPS)])
        self._labelled.append(int((~ignored).sum()))
        self._scores.append(scores)
        self._outcomes.append(outcomes)
        outcome, reported = outcomes[:, 0], scores >= self.criteria.threshold
        for row in np.flatnonzero(reported & (outcome >= 0)).tolist():
            self._measure(results[row], labels[outcome[row]])
        near = ~ignored[pairs.labels] & ((pairs.fits >= _NEAR_OVERLAP) | (self._rule == "centre"))
        pairs = Pairs(pairs.results[near], pairs.labels[near], pairs.fits[near])
        picture = _Picture(image, results, scores.tolist(), labels, outcome, pairs, least)
        missed = np.setdiff1d(np.flatnonzero(~ignored), outcome[reported])
        self._misses = _worst(self._misses + picture.misses(missed.tolist()))
        if not self.criteria.partial:
            false = np.flatnonzero(reported & (outcome == FALSE))[:MOST_MISTAKES]
            self._false_alarms = _worst(self._false_alarms + picture.false_alarms(false.tolist()))

    def _measure(self, found: Parse, label: Annotation) -> None:
        size = max(math.sqrt(label.box[2] * label.box[3]), 0.1 * max(label.box[2:]), 1.0)
        self._centre_errors.append(math.dist(centre_of(found), centre_of(label)) / size)
        self._placed.update(placed := found.keypoints)
        for name, point in label.keypoints.items():
            error = math.dist(placed[name], point) / size if name in placed else math.inf
            self._keypoint_errors[name].append(min(error, _KEYPOINT_CAP))

    def finish(self) -> Category:
        scores, labelled, objects = np.concatenate(self._scores), np.array(self._labelled, int), sum(self._labelled)
        pictures = np.repeat(np.arange(len(labelled)), [len(each) for each in self._scores[1:]])
        ranking, *strict = (
            Ranking.of(scores[judged], outcome[judged] >= 0, pictures[judged], labelled)
            for outcome in np.vstack(self._outcomes).T
            for judged in [outcome != IGNORED]
        )
        reported = ranking.true[ranking.scores >= self.criteria.threshold]
        found, complete = int(reported.sum()), not self.criteria.partial
        has_curve = complete and objects > 0
        errors = {name: each for name, each in self._keypoint_errors.items() if name in self._placed}
        return Category(
            is_part=self.is_part,
            matched_by=self._rule,
            objects=objects,
            found=found,
            false_alarms=len(reported) - found if complete else None,
            precision=found / len(reported) if complete and len(reported) else None,
            recall=found / objects if objects else None,
            average_precision=ranking.average_precision() if has_curve else None,
            strict_average_precision=_mean(
                [each.average_precision() for each in strict if has_curve and self._rule != "centre"]
            ),
            centre_error=_mean(self._centre_errors),
            keypoint_error=_mean([error for each in errors.values() for error in each]),
            keypoint_errors={name: float(np.mean(each)) for name, each in errors.items()},
            worst_misses=tuple(mistake for _, mistake in self._misses),
            worst_false_alarms=tuple(mistake for _, mistake in self._false_alarms),
            ranking=ranking,
        )


@frozen(eq=False)
class _Picture:
    path: Path
    results: list[Parse]
    scores: list[float]
    labels: Sequence[Annotation]
    outcome: Ints
    pairs: Pairs
    least: float

    def misses(self, missed: list[int]) -> list[Ranked]:
        """The worst have the least probable match, and among those without one, the largest box."""
        taken_by = {label: row for row, label in enumerate(self.outcome.tolist())}
        order = np.argsort(-self.pairs.results, kind="stable")  # The most probable is written last.
        pairs = zip(*(column[order].tolist() for column in (self.pairs.results, self.pairs.fits)), strict=True)
        nearest = dict(zip(self.pairs.labels[order].tolist(), pairs, strict=True))

        def rank(label: int) -> tuple[float, float]:
            width, height = self.labels[label].box[2:]
            return -self.scores[taken_by[label]] if label in taken_by else 0.0, width * height

        def miss(label: int) -> Mistake:
            if label in taken_by:
                return self._mistake(label, taken_by[label], "too unsure")
            if label not in nearest:
                return self._mistake(label, None, "not proposed")
            row, fit = nearest[label]
            return self._mistake(label, row, "shared" if fit >= self.least else "misplaced")

        return [(rank(label), miss(label)) for label in heapq.nlargest(MOST_MISTAKES, missed, key=rank)]

    def false_alarms(self, rows: list[int]) -> list[Ranked]:
        def alarm(row: int) -> Mistake:
            own = np.flatnonzero(self.pairs.results == row)
            if not len(own):
                return self._mistake(None, row, "background")
            best = own[self.pairs.fits[own].argmax()]
            cause = "duplicate" if self.pairs.fits[best] >= self.least else "misplaced"
            return self._mistake(int(self.pairs.labels[best]), row, cause)

        return [((self.scores[row], self.results[row].score), alarm(row)) for row in rows]

    def _mistake(self, label: int | None, row: int | None, cause: str) -> Mistake:
        true = None if label is None else Shape(self.labels[label].box, self.labels[label].outline)
        if row is None:
            return Mistake(self.path, true, None, None, cause)
        return Mistake(
            self.path, true, Shape(self.results[row].box, self.results[row].outline), self.scores[row], cause
        )


def _worst(ranked: list[Ranked]) -> list[Ranked]:
    return heapq.nlargest(MOST_MISTAKES, ranked, key=lambda each: each[0])


def _mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None
