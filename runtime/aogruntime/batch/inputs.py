"""From the user's inputs to one job for each picture or frame."""

import itertools
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import Factory, define, evolve

from aogruntime.batch.jobs import Job, sketch_path
from aogruntime.batch.journal import Done
from aogruntime.errors import AogError
from aogruntime.files import walk
from aogruntime.images import SUFFIXES
from aogruntime.images.frames import VIDEO_SUFFIXES, frames, has_frames
from aogruntime.labels import LabelledImage, LabelSet

# Pictures that Pillow may not read are tried too, so that they are reported and not passed over.
_WANTED = SUFFIXES | VIDEO_SUFFIXES | {".avif", ".heic", ".heif"}
_DRAWN = ".parse.jpg", ".parse.png", ".sketch.png"


@define
class Inputs:
    files: list[str | LabelledImage] = Factory(list)
    """Listed before any drawing is written among them, and as text, which takes a quarter of a `Path`'s memory."""
    category_ids: dict[str, int | str] = Factory(dict)
    image_ids: set[int | str] = Factory(set)
    labels_files: list[Path] = Factory(list)
    notes: list[str] = Factory(list)

    @staticmethod
    def gather(paths: list[Path], keep_ids: bool) -> "Inputs":
        """With `keep_ids`, labels whose ids clash are an error."""
        inputs = Inputs()
        for path in paths:
            files = list(walk(path, _WANTED)) if path.is_dir() else [str(path)]
            if (labels := _labels(path, files)) is None:
                inputs.files += files
                continue
            ids = {image.id for image in labels.images}
            if keep_ids and (clash := inputs.image_ids & ids):
                raise AogError(
                    f"{path}: an earlier labels file also has the image id {clash.pop()!r}; parse them apart"
                )
            inputs.image_ids |= ids
            inputs.files += (evolve(image, annotations=()) for image in labels.images)
            inputs.category_ids = labels.category_ids | inputs.category_ids
            inputs.labels_files += labels.files
            inputs.notes += labels.notes
        if not inputs.files:
            raise AogError(f"there are no pictures in {', '.join(map(str, paths))}")
        return inputs

    @property
    def paths(self) -> Iterator[str]:
        return (file if isinstance(file, str) else str(file.path) for file in self.files)

    @property
    def is_batch(self) -> bool:
        return len(self.files) > 1 or has_frames(Path(next(self.paths)))

    def jobs(self, drawings: Path | None, earlier: Done | None = None) -> Iterator[Job]:
        """Frames are decoded as their jobs are taken. What an `earlier` run did keeps its ids and its drawings."""
        done = earlier or Done()
        names = _DrawingNames(drawings, self.paths, done.drawings) if drawings else None
        ids = (number for number in itertools.count(1) if number not in self.image_ids and number not in done.ids)

        def jobs_of(file: str | LabelledImage) -> Iterator[Job]:
            if not isinstance(file, str):
                if not done.take(file.path):
                    yield Job(file.path, file.id, None, size=file.size)
            elif earlier and names and names.made(file):
                pass
            elif has_frames(path := Path(file)):
                yield from _frame_jobs(path, "RGB" if names else "L", done, ids)
            elif not done.take(path):
                yield Job(path, next(ids), None, labelled=False)

        return (
            evolve(job, drawing=names.take(job) if names else None, share=(place + job.share) / len(self.files))
            for place, file in enumerate(self.files)
            for job in jobs_of(file)
        )


def _labels(path: Path, files: list[str]) -> LabelSet | None:
    if path.suffix.lower() in _WANTED and not path.is_dir():
        return None
    from aogruntime.labels.reading import labels_in  # A single picture need not wait for the readers to load.

    return labels_in(path, files)


def _frame_jobs(path: Path, mode: str, done: Done, ids: Iterator[int]) -> Iterator[Job]:
    try:
        for frame in frames(path):
            if done.take(path, frame.number):
                continue
            job = Job(path, next(ids), None, False, frame=frame.number, seconds=frame.seconds, share=frame.share)
            try:
                job = evolve(job, content=frame.decode(mode))
            except AogError as error:
                job = evolve(job, content=error)
            yield job
    except AogError as error:
        yield Job(path, next(ids), None, labelled=False, content=error)


class _DrawingNames:
    """A name for each drawing that is no input's and no other drawing's, even where letter case is ignored."""

    def __init__(self, folder: Path, inputs: Iterable[str], drawn: Iterable[str]) -> None:
        if folder.exists() and not folder.is_dir():
            raise AogError(f"{folder}: drawings need a folder, and this is a file")
        self._folder = folder
        self._taken = set(map(_key, inputs))
        self._taken.update(_key(path) for name in drawn for path in (folder / name, sketch_path(folder / name)))
        self._namesakes = Counter[str]()

    def take(self, job: Job) -> Path:
        suffix = ".jpg" if job.path.suffix.lower() in (".jpg", ".jpeg", *VIDEO_SUFFIXES) else ".png"
        start = os.fsencode(job.path.stem)[:200].decode(errors="ignore")  # A name may have 255 bytes.
        stem = start if job.frame is None else f"{start}.{job.frame:06}"
        while True:
            self._namesakes[stem + suffix] += 1
            number = self._namesakes[stem + suffix]
            target = self._folder / f"{stem}{f'-{number}' if number > 1 else ''}.parse{suffix}"
            if self._taken.isdisjoint(keys := [_key(target), _key(sketch_path(target))]):
                self._taken.update(keys)
                return target

    def made(self, file: str) -> bool:
        """Whether this may be a drawing of the run that is being resumed."""
        return file.endswith(_DRAWN) and _key(Path(file).parent) == _key(self._folder)


def _key(path: str | Path) -> str:
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
