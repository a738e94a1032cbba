"""Parsing one picture of a batch, and a stream of them."""

import functools
import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import Factory, evolve, field, frozen

from aogruntime.arrays import Bytes
from aogruntime.errors import AogError, ImageError, LabelError
from aogruntime.external import Function, Item, Sources, check_names, for_picture
from aogruntime.files import replacing
from aogruntime.graphs import Parse
from aogruntime.images import Encoded, load, load_gray
from aogruntime.images.frames import frame_name
from aogruntime.model import Model, parse_with, steps_of
from aogruntime.plan.inference import Compete
from aogruntime.profiling import Profile
from aogruntime.workers import Workers

if TYPE_CHECKING:
    from aogruntime.batch.cluster import Cluster


@frozen(eq=False)
class Job:
    path: Path
    id: int | str
    drawing: Path | None
    labelled: bool = True
    """Its id is that of a labels file, and not just its number in this run."""
    size: tuple[int, int] | None = None
    """The width and height that its labels state."""
    frame: int | None = None
    seconds: float | None = None
    share: float = 0.0
    """Of the whole batch, before this job."""
    content: Bytes | Encoded | AogError | None = field(default=None, repr=False)
    """What has been read for it already, or why that failed."""
    external: Mapping[str, Function | list[Item]] = Factory(dict)

    @property
    def name(self) -> str:
        return frame_name(self.path, self.frame)


@frozen
class Settings:
    threshold: float
    only: str | None
    min_size: float | None
    external: Sources = Factory(dict)
    also: tuple[Model, ...] = ()
    """More models, for the same pictures."""
    profile: Profile | None = None


@frozen
class Parsed:
    width: int
    height: int
    objects: list[Parse]
    drawings: tuple[bytes, ...] = ()
    """The files of its drawing and of any sketch."""


Outcome = Parsed | AogError


def sketch_path(drawing: Path) -> Path:
    return drawing.with_name(f"{drawing.stem.removesuffix('.parse')}.sketch.png")


def run_jobs(
    model: Model, jobs: Iterable[Job], settings: Settings, workers: "Workers | Cluster"
) -> Iterator[tuple[Job, Outcome]]:
    """Results in the jobs' order. Threads take whole pictures, or share one if there are too few to go round."""
    check_names(steps_of((model, *settings.also)), settings.external)
    ready = (_prepared(job, settings.external, remote=not isinstance(workers, Workers)) for job in jobs)
    work = functools.partial(_attempt, model, evolve(settings, external={}))
    outcomes = _on_threads(work, ready, workers) if isinstance(workers, Workers) else workers.stream(work, ready)
    return ((job, _saved(job, outcome)) for job, outcome in outcomes)


def _on_threads(
    work: Callable[[Job, int], Outcome], jobs: Iterator[Job], workers: Workers
) -> Iterator[tuple[Job, Outcome]]:
    first = list(itertools.islice(jobs, workers.threads))
    threads_each = workers.threads // max(len(first), 1)
    return workers.stream(lambda job: (job, work(job, threads_each)), itertools.chain(first, jobs))


def _prepared(job: Job, sources: Sources, remote: bool) -> Job:
    """The job with all that its worker cannot fetch."""
    try:
        if sources and not isinstance(job.content, AogError):
            if job.frame is not None:
                raise AogError(f"{job.name}: another detector's results are for whole files, not for frames")
            job = evolve(job, external=for_picture(sources, job.path, job.id if job.labelled else None))
        return evolve(job, content=Encoded.read(job.path)) if remote and job.content is None else job
    except AogError as error:
        return evolve(job, content=error)


def _attempt(model: Model, settings: Settings, job: Job, threads: int = 1) -> Outcome:
    try:
        return _parse(model, settings, job, threads)
    except AogError as error:
        return error.with_traceback(None)  # Its frames would keep the picture in memory.
    except MemoryError:
        return ImageError(f"{job.name}: there is not enough memory to parse it")


def _parse(model: Model, settings: Settings, job: Job, threads: int) -> Parsed:
    if isinstance(job.content, AogError):
        raise job.content
    source = job.path if job.content is None else job.content
    colour = load(source, "RGB") if job.drawing or any(map(callable, job.external.values())) else None
    gray = load_gray(source if colour is None else colour)
    (height, width), models = gray.shape, (model, *settings.also)
    if job.size and job.size != (width, height):
        raise LabelError(
            f"{job.name}: its labels are for {job.size[0]} x {job.size[1]} pixels, but as a viewer shows it, it has "
            f"{width} x {height}. Mend the labels, or give the picture without them"
        )
    try:
        image = colour if colour is not None and job.external else gray
        options = settings.threshold, threads, settings.only, settings.min_size, job.external, settings.profile
        objects = list(heapq.merge(*parse_with(models, image, *options), key=lambda found: -found.score))
    except AogError as error:
        raise AogError(f"{job.name}: {error}") from None
    if colour is None or not job.drawing:
        return Parsed(width, height, objects)

    from aogruntime.drawing.figures import sketch
    from aogruntime.drawing.parses import draw
    from aogruntime.drawing.pen import encoded

    drawings = [encoded(draw(colour, objects), job.drawing)]
    if any(isinstance(step, Compete) for step in steps_of(models)):
        drawings.append(encoded(sketch(colour.size, objects), sketch_path(job.drawing)))
    return Parsed(width, height, objects, tuple(drawings))


def _saved(job: Job, outcome: Outcome) -> Outcome:
    if job.drawing and isinstance(outcome, Parsed):
        try:
            for path, content in zip((job.drawing, sketch_path(job.drawing)), outcome.drawings, strict=False):
                with replacing(path) as file:
                    file.write(content)
        except AogError as error:
            return error
    return outcome
