"""The numerical study from the user's side."""

from collections.abc import Iterable
from pathlib import Path

import attrs

from aogdsl.compiler import compile
from aogdsl.ir import Grammar
from aogdsl.progress import Progress
from aogdsl.training import PathLike, as_paths
from aogruntime.errors import AogError
from aogruntime.labels.reading import read_labels
from aogruntime.model import Model
from aogruntime.plan import Plan
from aogruntime.plan.inference import Consult, Supply
from aogruntime.study import pages
from aogruntime.study.design import Design
from aogruntime.study.gathering import Data
from aogruntime.study.results import Results
from aogruntime.study.running import Study
from aogruntime.workers import Workers

Paths = PathLike | Iterable[PathLike]


def study(
    plan: Plan | Grammar,
    labels: Paths = (),
    *,
    test: Paths,
    output: PathLike,
    partial: Paths = (),
    partial_test: Paths = (),
    background: PathLike | None = None,
    model: Model | None = None,
    design: Design | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = True,
) -> Results:
    """Measure what each process of each node contributes, and write the report. The other arguments are `train`'s.

    Args:
        test: Labels of pictures that are not trained on, in which every object is labelled.
        output: The folder for `report.html`, `results.json`, `human.html` and `model.aogm`.
        partial_test: Test labels in which objects may be unlabelled. They give only positive patches.
        model: A model of this grammar, to study in the stead of a new one.
        design: Other sizes, kinds of detector or numbers of samples than the default.
    """
    plan, folder = compile(plan) if isinstance(plan, Grammar) else plan.unscheduled, Path(output)
    training, testing = ([as_paths(each) for each in pair] for pair in ((labels, partial), (test, partial_test)))
    _check(training, testing, folder, seed)
    if any(isinstance(step, Supply | Consult) for step in plan.inference):
        raise AogError("a study scales and masks its pictures, so it cannot use the boxes of an `alpha external`")
    if model and not model.plan.is_like(plan):
        raise AogError("the model was not trained from this grammar")
    complete, incomplete = ([read_labels(path) for path in paths] for paths in training)
    tests = ([read_labels(path, "test") for path in paths] for paths in testing)
    data = Data(complete, incomplete, None if background is None else Path(background), *tests)
    with Workers(threads) as workers, Progress(shown=progress) as report:
        running = Study(plan, data, design or Design(), seed, workers, report)
        gathered = running.gather()
        folder.mkdir(parents=True, exist_ok=True)
        if model is None:
            model = running.train(gathered)
            model.save(folder / pages.MODEL)
        results = running.run(gathered, attrs.evolve(model, plan=plan))  # A schedule would blur what each process does.
    pages.save(results, folder)
    pages.draw(results, folder)
    return results


def _check(training: list[list[Path]], testing: list[list[Path]], folder: Path, seed: int) -> None:
    if not any(training):
        raise AogError("a study needs at least one file of training labels")
    if seed < 0:
        raise AogError(f"the seed must not be negative, but is {seed}")
    if folder.exists() and not folder.is_dir():
        raise AogError(f"{folder}: a study needs a folder, and this is a file")
    for first, second in (training, testing):
        given = [path.resolve() for path in (*first, *second)]
        if twice := [path for path in given if given.count(path) > 1]:
            raise AogError(f"{twice[0]} is given twice")
        if (folder / pages.RESULTS).resolve() in given:
            raise AogError(f"{folder / pages.RESULTS} is an input, and would be overwritten; choose another output")
