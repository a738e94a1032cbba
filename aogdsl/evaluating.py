"""Evaluation from the user's side."""

import os

from aogdsl.progress import Progress
from aogruntime.batch.jobs import Settings
from aogruntime.evaluation import scoring
from aogruntime.evaluation.figures import Evaluation
from aogruntime.evaluation.tally import Criteria
from aogruntime.external import Given, open_sources
from aogruntime.labels.reading import read_labels
from aogruntime.model import Model
from aogruntime.workers import Workers


def evaluate(
    model: Model,
    labels: str | os.PathLike[str],
    *,
    threshold: float = 0.5,
    only: str | None = None,
    min_size: float | None = None,
    overlap: float = 0.5,
    distance: float = 4.0,
    partial: bool = False,
    external: Given | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Evaluation:
    """Parse the labelled pictures, and score each category that the model reports.

    Args:
        threshold: The least probability that counts for precision, recall and errors. It does not change AP.
        only: The processes of the `find` nodes to keep, such as "alpha,beta".
        min_size: The width in pixels of the narrowest objects wanted.
        overlap: The intersection over union at which boxes and outlines match.
        distance: Nodes that mark a point match within so many pixels.
        partial: Objects may be unlabelled, so a result that matches no label is not known to be false.
        external: For each name in an `alpha external`, a COCO results file or a function.
        threads: None uses every core.
        progress: Show progress on standard error.
    """
    criteria = Criteria(threshold, overlap, distance, partial)
    label_set = read_labels(labels, "test")
    settings = Settings(0, only, min_size, open_sources(external, label_set.category_ids))
    with Workers(threads) as workers, Progress(shown=progress) as report:
        return scoring.evaluate(model, label_set, settings, criteria, workers, report)
