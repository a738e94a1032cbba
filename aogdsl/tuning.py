"""Rescheduling a trained model."""

from collections.abc import Iterable
from pathlib import Path

from aogdsl.compiler.schedule import schedule
from aogdsl.progress import Progress
from aogdsl.training import PathLike, read_sets
from aogruntime.errors import AogError
from aogruntime.external import Given
from aogruntime.learning.tuning import retune
from aogruntime.model import Model
from aogruntime.plan.schedule import DEFAULT_BUDGET
from aogruntime.workers import Workers


def tune(
    model: Model,
    labels: PathLike | Iterable[PathLike] = (),
    *,
    partial: PathLike | Iterable[PathLike] = (),
    background: PathLike | None = None,
    external: Given | None = None,
    budget: float = DEFAULT_BUDGET,
    threads: int | None = None,
    progress: bool = True,
) -> Model:
    """The model with a schedule that is measured on these images. `model.plan.schedule` explains it.

    Training has already done this on its held-back images. Use pictures like those to come, that it did not learn from.

    Args:
        budget: The recall that may be lost: 0.01 is one in a hundred labelled objects.
    """
    if not 0 <= budget <= 0.2:
        raise AogError(f"the budget is a share of the objects from 0 to 0.2, not {budget}")
    complete, incomplete, sources = read_sets(model.plan, labels, partial, external, progress)
    folder = None if background is None else Path(background)
    with Workers(threads) as workers, Progress(shown=progress) as report:
        return retune(
            model, complete, incomplete, folder, sources, schedule, budget, workers, lambda done: report("tune", done)
        )
