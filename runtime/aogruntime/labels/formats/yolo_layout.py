"""Which files make up a YOLO data set. Its labels name neither their pictures nor their classes."""

import os
import re
from collections import defaultdict
from itertools import chain
from pathlib import Path

from aogruntime.errors import LabelError
from aogruntime.files import find_files
from aogruntime.images import SUFFIXES
from aogruntime.labels.formats import yolo
from aogruntime.labels.locating import above, as_stored, entries, plain, steps
from aogruntime.labels.pages import Pages
from aogruntime.labels.splits import PREFERRED, Purpose, files_of_one_split, split_named

SETTINGS = ".yaml", ".yml"
_ROW = re.compile(rb"(\xef\xbb\xbf)?(\s|#.*\n)*\d[\d.]*([ \t]+[-+\d.,eE]+){4}")
_CLASS_ENDINGS = *SETTINGS, *yolo.NAME_LISTS
_LEVELS_UP = 4

Pairs = list[tuple[Path, Path | None]]


def has_rows(file: Path) -> bool:
    with file.open("rb") as stream:
        return file.suffix.lower() == ".txt" and bool(_ROW.match(stream.read(1000)))


def read_yolo(path: Path, purpose: Purpose, pages: Pages) -> bool:
    """Read a settings file, a list of classes or pictures, a labels file or a folder. False if it is none of these."""
    if path.is_dir():
        settings = _classes_file(path, 1)
        if settings and settings.suffix.lower() in SETTINGS:
            return read_yolo(settings, purpose, pages)
        pairs = _in_folder(path, purpose, pages)
    elif path.suffix.lower() in SETTINGS:
        pairs = _of_settings(path, purpose, pages)
    elif yolo.is_name_list(path) or path.suffix.lower() == ".data":
        pairs = _in_folder(path.parent, purpose, pages)
    elif path.suffix.lower() == ".txt":
        pairs = _listed(path, path.parent, pages) or _paired([path], pages, with_background=False)
        pairs = pairs if any(picture for _, picture in pairs) or has_rows(path) else []
    else:
        return False
    if not pairs:
        return False
    is_named = path.is_file() and (yolo.is_name_list(path) or path.suffix.lower() in SETTINGS)
    file = path if is_named else _classes_file(pairs[0][0].parent, _LEVELS_UP)
    pages.class_files += [file] if file else []
    yolo.read(pairs, yolo.read_classes(file) if file else yolo.Classes(), pages)
    return True


def _classes_file(folder: Path, levels: int) -> Path | None:
    for _ in range(levels):
        files = [folder / entry.name for entry in entries(folder) if entry.name.lower().endswith(_CLASS_ENDINGS)]
        found = [file for file in files if file.suffix.lower() in SETTINGS and _names_classes(file)]
        found = found or [file for file in files if yolo.is_name_list(file)]
        if any(yolo.read_classes(other) != yolo.read_classes(found[0]) for other in found[1:]):
            raise LabelError(f"{' and '.join(map(str, found))} name different classes; give the one that is meant")
        if found:
            return found[0]
        if not _is_part_of_a_set(folder):
            break
        folder = above(folder)
    return None


def _is_part_of_a_set(folder: Path) -> bool:
    """Above other folders, a list of classes may be another data set's."""
    real = folder.resolve()
    return "labels" in (real.name.casefold(), real.parent.name.casefold()) or split_named(real.name) is not None


def _names_classes(file: Path) -> bool:
    """Other programs' YAML may lie here too, and is no fault of the labels."""
    return bool(file.is_file() and re.search(rb"\b(names|nc)['\" ]*:", file.read_bytes()) and yolo.read_settings(file))


def _twin(folder: Path, old: str, new: str) -> Path:
    """The folder with its last step `old` changed to `new`, if there is such a one."""
    for start in (folder, folder.resolve()):
        for at in (start, *start.parents):
            if at.name.casefold() == old:
                names = (entry.name for entry in entries(at.parent) if entry.name.casefold() == new)
                return next(filter(Path.is_dir, (at.parent / name / start.relative_to(at) for name in names)), folder)
    return folder


def _by_stem(folder: Path, suffixes: frozenset[str]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for entry in entries(folder):
        if (path := folder / entry.name).suffix.lower() in suffixes:
            found[plain(path.stem)].append(path)
    return found


def _in_folder(folder: Path, purpose: Purpose, pages: Pages) -> Pairs:
    folder = _twin(folder, "images", "labels")
    files = [file for file in find_files(folder, {".txt"}) if not yolo.is_name_list(file)]
    if not any(map(has_rows, files)):
        return []
    return _paired(files_of_one_split(files, folder, purpose, pages), pages, with_background=True)


def _paired(files: list[Path], pages: Pages, with_background: bool) -> Pairs:
    by_folder = defaultdict(list)
    for file in files:
        by_folder[file.parent].append(file)
    pairs: Pairs = []
    for folder, its in by_folder.items():
        home = _twin(folder, "labels", "images")
        pictures, before = _by_stem(home, SUFFIXES), len(pairs)
        for file in its:
            rivals = pictures.get(plain(file.stem), [])
            rivals = [each for each in rivals if each.stem == file.stem] or rivals
            if len(rivals) > 1:
                raise LabelError(f"{file}: its picture may be {rivals[0]} or {rivals[1]}. Move one")
            if rivals or has_rows(file):
                pairs.append((file, rivals[0] if rivals else None))
        paired = {picture for _, picture in pairs[before:]}
        rest = (each for rivals in pictures.values() for each in rivals if each not in paired)
        for picture in rest if with_background and paired else ():
            if home == folder:  # Labelling tools write no file for a picture that nobody has looked at yet.
                pages.note("pictures without a labels file, left out", pages.name(picture))
            else:
                pairs.append(_background(folder, picture, pages))
    return pairs


def _background(folder: Path, picture: Path, pages: Pages) -> tuple[Path, Path]:
    pages.note("pictures without a labels file, read as background", pages.name(picture))
    return folder / f"{picture.stem}.txt", picture


def _nearby(stored: str, folders: tuple[Path, ...], shortest: int = 1) -> Path | None:
    """The stored path, or its longest tail that exists in one of the folders."""
    wanted = steps(stored)[-20:]
    tails = (wanted[skip:] for skip in range(len(wanted) - shortest + 1))
    inside = (folder.joinpath(*tail) for tail in tails if ".." not in tail for folder in folders)
    exact = filter(None, (as_stored(folder, stored) for folder in folders))
    # Roboflow writes `../train/images` for a folder that lies beside the settings.
    guesses = chain(inside, exact) if shortest > 1 else chain(exact, inside)
    return next((guess for guess in guesses if os.path.exists(guess)), None)  # noqa: PTH110  It takes any text.


def _listed(file: Path, root: Path, pages: Pages) -> Pairs:
    """The pictures that a file such as `train.txt` lists."""
    names = [line.strip() for line in yolo.lines(file) if line.strip()]
    if not names or not names[0].lower().endswith(tuple(SUFFIXES)):
        return []
    pairs: Pairs = []
    texts: dict[Path, tuple[Path, dict[str, list[Path]]]] = {}
    for name in dict.fromkeys(names):
        if not (picture := _nearby(name, (file.parent, root))):
            pages.note("listed pictures not found, skipped", name)
            continue
        if picture.parent not in texts:
            folder = _twin(picture.parent, "images", "labels")
            texts[picture.parent] = folder, _by_stem(folder, frozenset({".txt"}))
        folder, found = texts[picture.parent]
        its = sorted(found.get(plain(picture.stem), ()), key=lambda each: each.stem != picture.stem)
        pairs.append((its[0], picture) if its else _background(folder, picture, pages))
    return pairs


def _of_settings(file: Path, purpose: Purpose, pages: Pages) -> Pairs:
    if not (settings := yolo.read_settings(file)):
        return []
    root = settings.get("path")
    roots = file.parent, *([file.parent / root] if isinstance(root, str) else [])
    splits: dict[str, list[Path]] = {}
    for key, value in settings.items():
        stored = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
        if split := isinstance(key, str) and split_named(key):
            # Of `train/images`, the tail `images` alone might be any split's.
            found = (_nearby(each, roots, min(len(steps(each)), 2 - each.endswith(".txt"))) for each in stored if each)
            # A folder above the settings, such as `/`, would be searched to its depths for other sets' labels.
            splits[split] = [each for each in found if each and each.resolve() not in file.resolve().parent.parents]
    if not (chosen := next((split for split in PREFERRED[purpose] if splits.get(split)), None)):
        return _in_folder(file.parent, purpose, pages)
    for split in splits:
        if splits[split] != splits[chosen]:
            pages.note(f"other splits than `{chosen}`, not {'read' if splits[split] else 'found'}", f"`{split}`")
    return [
        pair
        for source in dict.fromkeys(splits[chosen])
        for pair in (_in_folder(source, purpose, pages) if source.is_dir() else _listed(source, roots[-1], pages))
    ]
