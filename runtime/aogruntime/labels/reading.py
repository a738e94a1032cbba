"""The one way in to labels of any format."""

import os
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from aogruntime.errors import LabelError
from aogruntime.files import find_files
from aogruntime.labels import LabelSet, documents
from aogruntime.labels.finishing import finish
from aogruntime.labels.formats import coco, cvat, dlib, label_studio, labelme, voc
from aogruntime.labels.formats.yolo_layout import SETTINGS, has_rows, read_yolo
from aogruntime.labels.pages import Pages
from aogruntime.labels.splits import Purpose, files_of_one_split, listed_splits, one_split

_FOR_ONE_PICTURE = voc, labelme
_FOR_A_SET = coco, cvat, dlib, label_studio
_KNOWN = "COCO, Pascal VOC, LabelMe, CVAT, YOLO, dlib or Label Studio"
_DOCUMENTS = ".json", ".xml"


def read_labels(path: str | os.PathLike[str], purpose: Purpose = "train") -> LabelSet:
    """Read a file or a folder of COCO, Pascal VOC, LabelMe, CVAT, YOLO, dlib or Label Studio labels.

    Odd shapes are reshaped or skipped, and counted in the result's `notes`. Of a data set with splits, `purpose`
    chooses one: "train", or "test", which takes the validation split if there is no test split.
    """
    path = Path(path)
    try:
        pages = _read_folder(path, purpose) if path.is_dir() else _read_file(path, purpose)
        pages.all = one_split(pages.all, lambda page: page.split, lambda page: page.names[-1], purpose, pages)
        return finish(path, pages)
    except OSError as error:
        raise LabelError(f"{error.filename or path}: {error.strerror}") from None


def labels_in(path: Path, pictures: Iterable[str]) -> LabelSet | None:
    """The test labels that `path` holds, or None for a picture or a plain folder of pictures.

    A folder counts only if its labels name just the `pictures` in it, so that none is passed over.
    """
    if not path.is_dir():
        is_labels = path.suffix.lower() in (*_DOCUMENTS, *SETTINGS, ".txt", ".names", ".data")
        return read_labels(path, "test") if is_labels else None
    try:
        labels = read_labels(path, "test")
    except LabelError:
        return None
    named = {os.path.realpath(image.path) for image in labels.images}
    return labels if set(map(os.path.realpath, pictures)) in (named, set()) else None


def _reader(document: Any) -> ModuleType | None:
    return next((reader for reader in (*_FOR_ONE_PICTURE, *_FOR_A_SET) if reader.recognises(document)), None)


def _read_file(file: Path, purpose: Purpose) -> Pages:
    pages = Pages(file.parent)
    document = None if file.suffix.lower() in SETTINGS else documents.parse(file)
    if reader := _reader(document):
        reader.read(document, file, pages)
    elif document is not None or not read_yolo(file, purpose, pages):
        hint = "unpack it first" if file.suffix.lower() == ".zip" else f"these are not {_KNOWN} labels"
        raise LabelError(f"{file}: {hint}")
    return pages


def _read_folder(folder: Path, purpose: Purpose) -> Pages:
    """A folder means its files for single pictures, since other labels in it can be given by their own name."""
    pages, whole_sets, faults = Pages(folder), [], []
    for file in files_of_one_split(find_files(folder, _DOCUMENTS), folder, purpose, pages):
        try:
            document = documents.parse(file)
            if (reader := _reader(document)) in _FOR_ONE_PICTURE and reader:
                reader.read(document, file, pages)
            elif reader:
                whole_sets.append(file)
        except LabelError as error:
            faults.append(error)
            pages.note("files that cannot be read, skipped", str(error).replace(str(file), pages.name(file)))
    listed = listed_splits(folder)
    for page in pages.all:
        page.split = listed.get(page.file.stem)
    rows = [file for file in find_files(folder, {".txt"}) if has_rows(file)] if pages.all or whole_sets else []
    if not pages.all and len(whole_sets) > 1:
        names = ", ".join(map(pages.name, whole_sets[:5])) + ", ..." * (len(whole_sets) > 5)
        raise LabelError(f"{folder}: it holds several sets of labels ({names}); give the one that is meant")
    if not pages.all and whole_sets:
        if faults:  # The broken file may be the set that was meant.
            raise faults[0]
        document = documents.parse(file := whole_sets.pop())
        (_reader(document) or coco).read(document, file, pages)
    elif not pages.all and not read_yolo(folder, purpose, pages):
        raise faults[0] if faults else LabelError(f"{folder}: it holds no {_KNOWN} labels")
    for file in whole_sets + rows:
        pages.note("labels files of another format, not read", pages.name(file))
    return pages
