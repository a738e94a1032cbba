"""From the user's inputs to one job for each picture."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from attrs import Factory, evolve, frozen

from aogruntime.drawing.figures import sketch
from aogruntime.drawing.parses import draw
from aogruntime.drawing.pen import save
from aogruntime.errors import AogError
from aogruntime.external import Sources, check_names, for_picture
from aogruntime.graphs import Parse
from aogruntime.images import find_images, load
from aogruntime.labels import LabelledImage
from aogruntime.labels.reading import holds_labels, read_labels
from aogruntime.model import Model
from aogruntime.plan.inference import Compete
from aogruntime.workers import Workers


@frozen
class Job:
    path: Path
    id: int | str
    drawing: Path | None
    labelled: bool = True
    """Its id is that of a labels file, and not just its number in this run."""


@frozen
class Settings:
    threshold: float
    only: str | None
    min_size: float | None
    external: Sources = Factory(dict)


@frozen
class Parsed:
    width: int
    height: int
    objects: list[Parse]


def list_jobs(inputs: list[Path], drawings: Path | None, keep_ids: bool) -> tuple[list[Job], dict[str, int | str]]:
    """The jobs, and the category ids of any labels files. With `keep_ids`, ids that clash are an error."""
    pictures: list[Path | LabelledImage] = []
    category_ids: dict[str, int | str] = {}
    used: set[int | str] = set()
    for path in inputs:
        if holds_labels(path):
            labels = read_labels(path, "test")
            if keep_ids and (clash := used & {image.id for image in labels.images}):
                raise AogError(
                    f"{path}: an earlier labels file also has the image id {clash.pop()!r}; parse them apart"
                )
            used.update(image.id for image in labels.images)
            pictures += labels.images
            category_ids = labels.category_ids | category_ids
        else:
            pictures += find_images(path) if path.is_dir() else [path]
    if not pictures:
        raise AogError(f"there are no pictures in {', '.join(map(str, inputs))}")
    fresh = (number for number in itertools.count(1) if number not in used)
    jobs = [Job(p, next(fresh), None, False) if isinstance(p, Path) else Job(p.path, p.id, None) for p in pictures]
    targets = _drawing_paths([job.path for job in jobs], drawings) if drawings else itertools.repeat(None)
    return [evolve(job, drawing=target) for job, target in zip(jobs, targets, strict=False)], category_ids


def _drawing_paths(pictures: list[Path], folder: Path) -> Iterator[Path]:
    """A name for each drawing that is no input's and no other drawing's, even where letter case is ignored."""
    if folder.exists() and not folder.is_dir():
        raise AogError(f"{folder}: drawings need a folder, and this is a file")
    taken = {str(path.resolve()).casefold() for path in pictures}
    numbers: dict[str, Iterator[int]] = {}
    for path in pictures:
        suffix = ".jpg" if path.suffix.lower() in (".jpg", ".jpeg") else ".png"
        for number in numbers.setdefault(path.stem + suffix, itertools.count(1)):
            target = folder / f"{path.stem}{f'-{number}' if number > 1 else ''}.parse{suffix}"
            if taken.isdisjoint(keys := [str(each.resolve()).casefold() for each in (target, _sketch_path(target))]):
                taken.update(keys)
                yield target
                break


def _sketch_path(drawing: Path) -> Path:
    return drawing.with_name(f"{drawing.stem.removesuffix('.parse')}.sketch.png")


def run_jobs(
    model: Model, jobs: list[Job], settings: Settings, workers: Workers
) -> Iterator[tuple[Job, Parsed | AogError]]:
    """Results in the jobs' order. Threads take whole pictures, or share one if there are too few to go round."""
    check_names(model.plan.inference, settings.external)
    threads_each = max(workers.threads // len(jobs), 1)

    def run(job: Job) -> tuple[Job, Parsed | AogError]:
        try:
            image = load(job.path, "RGB" if job.drawing or settings.external else "L")
            external = for_picture(settings.external, job.path, job.id if job.labelled else None)
            try:
                objects = model.parse(
                    image, settings.threshold, threads_each, settings.only, settings.min_size, external
                )
            except AogError as error:
                raise AogError(f"{job.path}: {error}") from None
            if job.drawing:
                save(draw(image, objects), job.drawing)
                if any(isinstance(step, Compete) for step in model.plan.inference):
                    save(sketch(image.size, objects), _sketch_path(job.drawing))
        except AogError as error:
            return job, error
        return job, Parsed(image.width, image.height, objects)

    return workers.stream(run, jobs)
