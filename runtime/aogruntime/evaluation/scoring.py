"""Parse the pictures of a label set, and score the results against its labels."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from aogruntime.batch.formats import results_of
from aogruntime.batch.jobs import Job, Settings, run_jobs
from aogruntime.errors import AogError, LabelError
from aogruntime.evaluation.categories import is_ignored, reported_categories, wanted_attributes
from aogruntime.evaluation.figures import Evaluation
from aogruntime.evaluation.tally import Criteria, Tally
from aogruntime.graphs import Parse
from aogruntime.labels import LabelledImage, LabelSet
from aogruntime.model import Model
from aogruntime.plan import Plan
from aogruntime.workers import Workers


class Scorecard:
    """Takes each picture's parses. As in pycocotools, equal scores rank in the order in which they come."""

    def __init__(self, plan: Plan, labels: LabelSet, criteria: Criteria, parts: bool = True) -> None:
        if not 0 < criteria.overlap <= 1:
            raise AogError(f"the overlap is a share above 0 and up to 1, not {criteria.overlap}")
        if not 0 < criteria.distance < math.inf:
            raise AogError(f"the distance is a number of pixels above 0, not {criteria.distance}")
        reported = {name: is_part for name, is_part in reported_categories(plan).items() if parts or not is_part}
        present = {annotation.category for image in labels.images for annotation in image.annotations}
        # A tool lists every category that it knows, so a part that is never labelled is unknown, not absent.
        self._tallies = {
            name: Tally(criteria, is_part)
            for name, is_part in reported.items()
            if name in present or (not is_part and (name in labels.category_ids or not present))
        }
        if not self._tallies:
            ours, theirs = _quoted(list(reported)), _quoted(sorted(present))
            raise LabelError(f"{labels.path}: the model reports {ours}, but the labels are {theirs}")
        self._unlabelled = tuple(name for name in reported if name not in self._tallies)
        self._wanted = {name: wanted_attributes(plan, name) for name in self._tallies}
        self._with_parts = any(tally.is_part for tally in self._tallies.values())
        self._criteria, self._images = criteria, 0

    def add(self, image: LabelledImage, objects: Sequence[Parse]) -> None:
        self._images += 1
        results = defaultdict[str, list[tuple[Parse, float]]](list)
        for found, score in results_of(objects, self._with_parts):
            results[found.label or found.node].append((found, score))
        for name, tally in self._tallies.items():
            labels = [annotation for annotation in image.annotations if annotation.category == name]
            ignored = np.array([is_ignored(annotation, self._wanted[name]) for annotation in labels], bool)
            tally.add(image.path, results[name], labels, ignored)

    def finish(self) -> Evaluation:
        categories = {name: tally.finish() for name, tally in self._tallies.items()}
        return Evaluation(
            self._images, **attrs.asdict(self._criteria), categories=categories, unlabelled=self._unlabelled
        )


def evaluate(
    model: Model,
    labels: LabelSet,
    settings: Settings,
    criteria: Criteria,
    workers: Workers,
    progress: Callable[[str, float], None],
) -> Evaluation:
    """`settings` are for parsing. Curves need every result, so the threshold that counts is in `criteria`."""
    model.check_settings(criteria.threshold, settings.only, settings.min_size)
    if not labels.images:
        raise LabelError(f"{labels.path}: there are no pictures in it")
    card = Scorecard(model.plan, labels, criteria)
    images = sorted(labels.images, key=lambda image: (isinstance(image.id, str), image.id))
    if lacking := [image.path for image in images if not image.path.is_file()]:
        raise LabelError(f"{labels.path}: {len(lacking)} of its pictures cannot be found, such as {lacking[0]}")
    outcomes = run_jobs(
        model, [Job(image.path, image.id, None, size=image.size) for image in images], settings, workers
    )
    for done, (image, (_, parsed)) in enumerate(zip(images, outcomes, strict=True), 1):
        if isinstance(parsed, AogError):
            raise parsed  # Figures on some of the pictures would pass for figures on all.
        card.add(image, parsed.objects)
        progress("parse", done / len(images))
    return card.finish()


def _quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
