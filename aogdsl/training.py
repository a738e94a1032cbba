"""Training from the user's side."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from aogdsl.compiler import compile
from aogdsl.compiler.schedule import schedule
from aogdsl.ir import Grammar
from aogdsl.progress import Progress
from aogruntime.errors import AogError
from aogruntime.external import Given, Sources, check_names, open_sources
from aogruntime.labels import LabelSet
from aogruntime.labels.reading import read_labels
from aogruntime.learning import trainer
from aogruntime.model import Model
from aogruntime.plan import Plan
from aogruntime.plan.training import FitPatch
from aogruntime.workers import Workers

PathLike = str | os.PathLike[str]


def train(
    plan: Plan | Grammar,
    labels: PathLike | Iterable[PathLike] = (),
    *,
    partial: PathLike | Iterable[PathLike] = (),
    background: PathLike | None = None,
    external: Given | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = True,
) -> Model:
    """Train a model. `model.record` holds its figures on the images that were held back.

    Args:
        plan: What `compile` gives. A grammar is compiled first.
        labels: Files or folders of labels in which every object is labelled. The rest of their images gives negatives.
        partial: Labels in which objects may be unlabelled, and which so give no negatives.
        background: A folder of pictures without the object.
        external: For each name in an `alpha external`, a COCO results file or a function.
        seed: The same seed and data give the same model, whatever the number of threads.
        threads: None uses every core.
        progress: Show progress on standard error.
    """
    if seed < 0:
        raise AogError(f"the seed must not be negative, but is {seed}")
    plan = compile(plan) if isinstance(plan, Grammar) else plan.unscheduled
    complete, incomplete, sources = read_sets(plan, labels, partial, external, progress)
    folder = None if background is None else Path(background)
    naive = "reject_early" not in plan.passes  # The oracle stays as it is.
    with Workers(threads) as workers, Progress(shown=progress) as report:
        return trainer.train(
            plan, complete, incomplete, folder, seed, workers, report, sources, None if naive else schedule
        )


def read_sets(
    plan: Plan,
    labels: PathLike | Iterable[PathLike],
    partial: PathLike | Iterable[PathLike],
    external: Given | None,
    show_notes: bool,
) -> tuple[list[LabelSet], list[LabelSet], Sources]:
    """The complete sets, the partial ones, and the other detectors' boxes."""
    complete_paths, partial_paths = as_paths(labels), as_paths(partial)
    everything = [path.resolve() for path in (*complete_paths, *partial_paths)]
    if twice := [path for path in everything if everything.count(path) > 1]:
        raise AogError(f"{twice[0]} is given twice, so held-back images would also be trained on")
    if not everything and (plan.labels or any(isinstance(step, FitPatch) for step in plan.training)):
        raise AogError("this grammar needs at least one labels file")
    complete, incomplete = ([read_labels(path) for path in paths] for paths in (complete_paths, partial_paths))
    if show_notes:  # Said now, as they may explain why the work stops.
        for note in trainer.notes_on((*complete, *incomplete)):
            print(note, file=sys.stderr)
    check_names(plan.inference, external or ())
    ids = {name: number for each in (*complete, *incomplete) for name, number in each.category_ids.items()}
    return complete, incomplete, open_sources(external, ids)


def as_paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(path) for path in given]
