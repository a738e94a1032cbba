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

    def jobs(self, drawings: Path | None, done: Done | None = None) -> Iterator[Job]:
        """Frames are decoded as their jobs are taken. What is `done` is left out, and keeps its id and its drawing."""
        names = _DrawingNames(drawings, self.paths) if drawings else None
        return self._jobs(names, done or Done(), resumed=done is not None)

    def _jobs(self, names: "_DrawingNames | None", done: Done, resumed: bool) -> Iterator[Job]:
        fresh = (number for number in itertools.count(1) if number not in self.image_ids and number not in done.ids)
        for place, file in enumerate(self.files):
            share = place / len(self.files)
            if not isinstance(file, str):
                drawing = names.take(file.path) if names else None
                if not done.take(file.path):
                    yield Job(file.path, file.id, drawing, size=file.size, share=share)
            elif resumed and names and names.made(file):
                continue
            elif not has_frames(path := Path(file)):
                drawing = names.take(path) if names else None
                if not done.take(path):
                    yield Job(path, next(fresh), drawing, labelled=False, share=share)
            else:
                for job in _frame_jobs(path, names, done, fresh):
                    yield evolve(job, share=share + job.share / len(self.files))


def _labels(path: Path, files: list[str]) -> LabelSet | None:
    if path.suffix.lower() in _WANTED and not path.is_dir():
        return None
    from aogruntime.labels.reading import labels_in  # A single picture need not wait for the readers to load.

    return labels_in(path, files)


def _frame_jobs(path: Path, names: "_DrawingNames | None", done: Done, ids: Iterator[int]) -> Iterator[Job]:
    try:
        for frame in frames(path):
            drawing = names.take(path, frame.number) if names else None
            if done.take(path, frame.number):
                continue
            job = Job(path, next(ids), drawing, False, frame=frame.number, seconds=frame.seconds, share=frame.share)
            try:
                job = evolve(job, content=frame.decode("RGB" if drawing else "L"))
            except AogError as error:
                job = evolve(job, content=error)
            yield job
    except AogError as error:
        yield Job(path, next(ids), None, labelled=False, content=error)


class _DrawingNames:
    """A name for each drawing that is no input's and no other drawing's, even where letter case is ignored."""

    def __init__(self, folder: Path, inputs: Iterable[str]) -> None:
        if folder.exists() and not folder.is_dir():
            raise AogError(f"{folder}: drawings need a folder, and this is a file")
        self._folder = folder
        self._taken = set(map(_key, inputs))
        self._namesakes = Counter[str]()

    def take(self, picture: Path, frame: int | None = None) -> Path:
        suffix = ".jpg" if picture.suffix.lower() in (".jpg", ".jpeg", *VIDEO_SUFFIXES) else ".png"
        start = os.fsencode(picture.stem)[:200].decode(errors="ignore")  # A name may have 255 bytes.
        stem = start if frame is None else f"{start}.{frame:06}"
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
