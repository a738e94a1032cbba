"""From the pages that a reader gives to the one label type. Every format passes through here."""

import itertools
import os
from pathlib import Path

import attrs

from aogruntime.errors import LabelError
from aogruntime.labels import Annotation, LabelledImage, LabelSet, shapes
from aogruntime.labels.joining import join_pieces, join_points
from aogruntime.labels.locating import Finder, steps
from aogruntime.labels.orientation import Header, read_header
from aogruntime.labels.pages import Page, Pages, printable, quoted

_LARGEST = 10  # Times the picture's longer side.


def finish(path: Path, pages: Pages) -> LabelSet:
    pictures = _locate(pages)
    headers = [read_header(picture) if picture else None for picture in pictures]
    told = {header.labelled_as_stored(page.size) for page, header in zip(pages.all, headers, strict=True) if header}
    told.discard(None)
    usually_as_stored = bool(told.pop()) if len(told) == 1 else pages.ignores_exif
    ids = [page.id for page in pages.all]
    if None in ids or len(set(ids)) < len(ids):
        ids = list(range(1, len(ids) + 1))
    images = []
    for page, picture, header, number in zip(pages.all, pictures, headers, ids, strict=True):
        if pages.in_fractions and not header:
            pages.note("labels files without a readable picture, skipped", pages.name(page.file))
            continue
        if not picture:
            pages.note("pictures not found", quoted(page.names[-1]))
        if pages.joins_pieces:
            join_pieces(page, pages)
        if page.points:
            join_points(page, pages)
        page.shapes = [_reshaped(shape, pages) for shape in page.shapes]
        if header:
            _fit_to_picture(page, header, usually_as_stored, pages)
        size = page.size or (header.shown if header else None)
        kept = tuple(shape for shape in page.shapes if _is_usable(shape, size, pages))
        assert number is not None
        images.append(LabelledImage(picture or _expected(page), number, page.size, kept))
    return _with_names(path, _with_axes(images), pages)


def _expected(page: Page) -> Path:
    """Where a picture that was not found should be put."""
    stored = page.names[-1]
    wanted = [printable(step)[:200] for step in steps(stored)] or ["?"]
    return page.file.parent.joinpath(*wanted[-1:] if stored[:1] in "/\\" or ":" in stored else wanted)


def _locate(pages: Pages) -> list[Path | None]:
    finder, claims = Finder(), dict[str, Page]()
    pictures = [page.picture or finder.find(page.file, page.names) for page in pages.all]
    for page, picture in zip(pages.all, pictures, strict=True):
        first = claims.setdefault(os.path.normpath(picture), page) if picture else page
        if (first.file, first.names) != (page.file, page.names):
            raise LabelError(
                f"{picture} is the best match both for {first.names[-1]} in {first.file} and for {page.names[-1]} in "
                f"{page.file}. Add the picture that is lacking, or remove one of the entries"
            )
    return pictures


def _reshaped(shape: Annotation, pages: Pages) -> Annotation:
    if min(shape.box[2:]) >= 0:
        return shape
    pages.note("boxes of negative size, reshaped", shape.place)  # Some tools keep the drag's direction.
    return attrs.evolve(shape, box=shapes.bounds(shapes.corners(shape.box)))


def _fit_to_picture(page: Page, header: Header, usually_as_stored: bool, pages: Pages) -> None:
    """Bring the shapes into the pixels of the picture as a viewer shows it."""
    name = quoted(page.names[-1])
    if pages.in_fractions:
        width, height = page.size = header.shown
        page.shapes = [shapes.moved(shape, lambda at: (at[0] * width, at[1] * height)) for shape in page.shapes]
    if page.size not in (None, header.shown, header.stored):
        pages.note("pictures of another size than their labels state", name)
        return
    if header.orientation == 1:
        return
    as_stored = None if pages.in_fractions else header.labelled_as_stored(page.size)
    if as_stored is None:
        as_stored = usually_as_stored
        if page.size is None and _fits(page, header.stored) != _fits(page, header.shown):
            as_stored = _fits(page, header.stored)
        elif page.shapes and not as_stored:
            pages.note("pictures turned by EXIF, assumed to be labelled as a viewer shows them", name)
    if as_stored:
        if _fits(page, header.shown) and not _fits(page, header.stored):
            raise LabelError(
                f"{page.file}: {name} is turned by its EXIF data. The labels state its size as it is stored, "
                f"{header.stored}, but fit it only as it is shown, {header.shown}. Mend the size"
            )
        page.shapes, page.size = [shapes.moved(shape, header.show) for shape in page.shapes], header.shown
        if page.shapes:
            pages.note("pictures labelled without their EXIF turn, whose labels were turned to match", name)


def _fits(page: Page, size: tuple[int, int]) -> bool:
    boxes = (shape.box for shape in page.shapes)
    return all(x + width <= 1.05 * size[0] and y + height <= 1.05 * size[1] for x, y, width, height in boxes)


def _is_usable(shape: Annotation, size: tuple[int, int] | None, pages: Pages) -> bool:
    x, y, width, height = shape.box
    if min(width, height) == 0 and not shape.keypoints:
        pages.note("boxes without area, skipped", shape.place)
    elif size and (x > size[0] or y > size[1] or x + width < 0 or y + height < 0):
        pages.note("boxes outside their picture, skipped", shape.place)
    elif size and max(width, height) > _LARGEST * max(size):
        pages.note("boxes far larger than their picture, skipped", shape.place)
    else:
        return True
    return False


def _with_axes(images: list[LabelledImage]) -> list[LabelledImage]:
    """Where some boxes of a category are turned, its upright ones have a direction too."""
    turned = {shape.category for image in images for shape in image.annotations if shapes.AXIS[0] in shape.keypoints}

    def with_axis(shape: Annotation) -> Annotation:
        if shape.category not in turned or shape.outline:
            return shape
        x, y, width, height = shape.box
        ends = dict(zip(shapes.AXIS, ((x, y + height / 2), (x + width, y + height / 2)), strict=True))
        return attrs.evolve(shape, keypoints=ends | shape.keypoints)

    return [attrs.evolve(image, annotations=tuple(map(with_axis, image.annotations))) for image in images]


def _with_names(path: Path, images: list[LabelledImage], pages: Pages) -> LabelSet:
    """What the file declares keeps its ids and its order. The rest follows."""
    keypoints = {category: dict.fromkeys(names) for category, names in pages.keypoint_names.items()}
    for image in images:
        for shape in image.annotations:
            keypoints.setdefault(shape.category, {}).update(dict.fromkeys(shape.keypoints))
    used = set(pages.category_ids.values())
    fresh = (number for number in itertools.count(1) if number not in used)
    category_ids = pages.category_ids | dict(zip(sorted(keypoints.keys() - pages.category_ids), fresh, strict=False))
    keypoint_names = {
        category: tuple(name for name in keypoints.get(category, ()) if name not in shapes.AXIS)
        for category in category_ids
    }
    files = tuple(dict.fromkeys([*pages.class_files, *(page.file for page in pages.all)]))
    return LabelSet(path, tuple(images), category_ids, keypoint_names, pages.notes, files)
