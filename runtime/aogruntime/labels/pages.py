"""What a format's reader hands over: the shapes on each picture as its file has them, and notes on the odd ones."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrs import Factory, define, frozen

from aogruntime.errors import LabelError
from aogruntime.labels import Annotation, Point

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")
_QUOTED = 90
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


@frozen
class Points:
    """Keypoints that a tool stores apart from their object."""

    points: dict[str, Point]
    source: Annotation
    """Their label, place, attributes and group."""
    owner: Annotation | None = None
    """Their object, if the file names it."""

    @staticmethod
    def of(source: Annotation, points: list[Point]) -> "Points":
        """One point is named by its label. Several are numbered."""
        if not points:
            raise ValueError("it has no points")
        names = [f"{source.category}_{k + 1}" for k in range(len(points))] if points[1:] else [source.category]
        return Points(dict(zip(names, points, strict=True)), source)

    @property
    def can_stand_alone(self) -> bool:
        return len(self.points) > 1


@define(eq=False)
class Page:
    file: Path
    names: tuple[str, ...]
    """What the picture may be called, the likeliest first."""
    size: tuple[int, int] | None
    id: int | str | None = None
    picture: Path | None = None
    split: str | None = None
    shapes: list[Annotation] = Factory(list)
    points: list[Points] = Factory(list)


@define
class Pages:
    root: Path
    """Places are named from this folder."""
    all: list[Page] = Factory(list)
    category_ids: dict[str, int | str] = Factory(dict)
    keypoint_names: dict[str, tuple[str, ...]] = Factory(dict)
    class_files: list[Path] = Factory(list)
    in_fractions: bool = False
    """Coordinates run from 0 to 1 across the picture."""
    ignores_exif: bool = False
    """The tool is known to show pictures as they are stored."""
    joins_pieces: bool = False
    """A group of polygons with one label is one object."""
    _counts: Counter[str] = Factory(Counter)
    _firsts: dict[str, str] = Factory(dict)

    def add(self, file: Path, names: tuple[str, ...], size: tuple[int, int] | None, id: int | str | None) -> Page:
        self.all.append(Page(file, names, size, id))
        return self.all[-1]

    def name(self, file: Path) -> str:
        return file.as_posix().removeprefix(f"{self.root.as_posix()}/")

    def note(self, what: str, place: str) -> None:
        self._counts[what] += 1
        if what not in self._firsts:
            self._firsts[what] = printable(place)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(f"{what}: {count} (first: {self._firsts[what]})" for what, count in self._counts.items())

    @contextmanager
    def skipping(self, place: str, what: str = "labels") -> Iterator[str]:
        """Round one shape: a fault in it costs only that shape. Gives `place` back."""
        try:
            yield place
        except _MALFORMED as error:
            self.note(f"{what} that cannot be read, skipped", f"{place}: {_cause(error)}")


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Round what the rest of a file depends on."""
    try:
        yield
    except _MALFORMED as error:
        raise LabelError(f"{place}: {_cause(error)}") from None


def printable(text: str) -> str:
    """Without line breaks, terminal codes and half characters, which no message, path or grammar can hold.

    Accents are joined to their letters, as a keyboard types them. macOS stores them apart.
    """
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub(" ", text).strip())


def quoted(written: object) -> str:
    """The start of a value, for a message."""
    text = str(written[: _QUOTED // 3 + 1] if isinstance(written, list) else written)
    return text if len(text) <= _QUOTED else f"{text[:_QUOTED]}..."


def field_of(entry: object, name: str) -> str:
    return f", {name} {quoted(entry[name])}" if isinstance(entry, dict) and name in entry else ""


def _cause(error: Exception) -> str:
    return quoted(f"it has no {error}" if isinstance(error, KeyError) else error)
