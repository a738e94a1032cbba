"""Finding a picture beside its labels, when the stored path is another machine's."""

import os
import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qs, unquote

from aogruntime.errors import LabelError
from aogruntime.images import SUFFIXES

_PICTURE_FOLDERS = frozenset({"images", "image", "img", "imgs", "jpegimages", "photos", "pictures"})
_LABEL_FOLDERS = frozenset({"annotations", "annotation", "ann", "labels", "label", "json", "xml"})
_URL = re.compile(r"[a-z][a-z0-9+]+://|/data/(upload|local-files)/", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")
_DEEPEST = 4
_MOST_FOLDERS = 5000  # Labels may lie in a home folder.

Index = dict[str, list[Path]]


def plain(name: str) -> str:
    """The same for names that differ by what copying and uploading change."""
    return unicodedata.normalize("NFC", name).casefold().replace(" ", "_")


def steps(stored: str) -> list[str]:
    """The folders and the file's name, from a path of any system or a URL."""
    if _URL.match(stored):
        address, _, query = stored.partition("?")
        stored = parse_qs(query).get("d", [unquote(address)])[0]  # Label Studio serves local files as `?d=path`.
    return [step for step in re.split(r"[\\/]", stored) if step not in ("", ".")]


def as_stored(folder: Path, stored: str) -> Path | None:
    """None for a path that starts with two slashes: to look at it, Windows would call another machine."""
    return None if (path := stored.replace("\\", "/")).startswith("//") else folder / path


def stem(name: str) -> str:
    start, dot, end = name.rpartition(".")
    return start if dot and f".{end.lower()}" in SUFFIXES else name


def names_beside(labels: Path, *stored: object) -> tuple[str, ...]:
    """For a labels file of one picture. Tools pair the two by name, so after a renaming the stored name is stale."""
    names = tuple(name for name in stored if isinstance(name, str) and steps(name))
    return names if names and stem(steps(names[0])[-1]) == labels.stem else (labels.stem, *names)


class Finder:
    def __init__(self) -> None:
        self._indexes: dict[Path, Index] = {}
        self._below: dict[Path, list[Path]] = {}

    def find(self, labels: Path, names: tuple[str, ...]) -> Path | None:
        """The picture with the first of these names that any has. Equally good ones are an error."""
        for stored in names:
            if (found := as_stored(labels.parent, stored)) and os.path.isfile(found):  # noqa: PTH113  It takes any text.
                return found
            if not (wanted := steps(stored)):
                continue
            for name in dict.fromkeys((wanted[-1], _UPLOAD_PREFIX.sub("", wanted[-1]))):
                if rivals := self._index(labels.parent).get(plain(stem(name))):
                    return _best(rivals, [*wanted[:-1], name], labels, stored)
        return None

    def _index(self, folder: Path) -> Index:
        if folder not in self._indexes:
            index = self._indexes[folder] = defaultdict(list)
            for home in _homes(folder):
                if home not in self._below:
                    self._below[home] = list(_pictures_below(home))
                for path in self._below[home]:
                    index[plain(path.stem)].append(path)
        return self._indexes[folder]


def above(folder: Path) -> Path:
    return folder.parent if folder.name not in ("", "..") else folder / ".."


def _homes(folder: Path) -> list[Path]:
    """Where pictures may be. Other folders nearby may hold another set whose pictures have the same names."""
    parent, name = above(folder), folder.resolve().name
    if name.casefold() in _LABEL_FOLDERS:
        return [parent]
    homes = [folder, *(each for each in _picture_folders(parent) if each.name != name)]
    if parent.resolve().name.casefold() in _LABEL_FOLDERS:  # labels/train goes with images/train.
        homes += [each / name for each in _picture_folders(above(parent))]
    return homes


def entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return sorted((entry for entry in found if not entry.name.startswith(".")), key=lambda entry: entry.name)
    except OSError:
        return []


def _picture_folders(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in entries(folder) if entry.name.casefold() in _PICTURE_FOLDERS]


def _pictures_below(top: Path) -> Iterator[Path]:
    waiting, seen = deque([(top, 0)]), set[Path]()
    while waiting and len(seen) < _MOST_FOLDERS:
        folder, depth = waiting.popleft()
        if (real := Path(os.path.realpath(folder))) in seen:
            continue
        seen.add(real)
        for entry in entries(folder):
            if stem(entry.name) != entry.name:
                yield folder / entry.name
            elif depth < _DEEPEST and os.path.isdir(entry):  # noqa: PTH112  It takes a loop of links.
                waiting.append((folder / entry.name, depth + 1))


def _best(rivals: list[Path], wanted: list[str], labels: Path, stored: str) -> Path:
    if len(rivals) == 1:
        return rivals[0]
    hints = set(re.split(r"[_\-.]", plain(labels.stem)))  # instances_train.json goes with train/.

    def merit(path: Path) -> tuple[int, ...]:
        folders = zip(reversed(path.parent.parts), reversed(wanted[:-1]), strict=False)
        agree = [plain(here) == plain(there) for here, there in folders]
        folder = plain(path.parent.name)
        return (
            plain(path.name) == plain(wanted[-1]),
            [*agree, False].index(False),
            path.parent == labels.parent,
            folder in hints,
            folder in _PICTURE_FOLDERS and path.parent.parent in (labels.parent, above(labels.parent)),
            path.name == wanted[-1],
        )

    first, second = sorted(rivals, key=merit, reverse=True)[:2]
    if merit(first) == merit(second):
        raise LabelError(f"{labels}: the picture {stored} may be {first} or {second}. Move one, or mend the path")
    return first
