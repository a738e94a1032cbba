"""Labelled images, whatever tool wrote them. Coordinates are in the pixels of the image as a viewer shows it."""

from pathlib import Path

from attrs import frozen

from aogruntime.plan.terms import Scalar

Point = tuple[float, float]
Box = tuple[float, float, float, float]


@frozen
class Annotation:
    category: str
    box: Box
    keypoints: dict[str, Point]
    """Only those that were placed."""
    attributes: dict[str, Scalar]
    crowd: bool
    """A region to ignore: neither an example nor background."""
    outline: tuple[Point, ...] | None = None
    place: str = ""
    """Where and how the user's file has it, for messages."""
    group: str | None = None
    """Within an image, an object and its parts share this, if the labels tie them by parent, nesting or group id."""

    def has(self, attributes: dict[str, Scalar]) -> bool:
        return all(_plain(self.attributes.get(name)) == _plain(value) for name, value in attributes.items())

    @property
    def occluded(self) -> bool:
        return any(
            str(self.attributes.get(name) or 0).lower() not in ("0", "false", "no", "none")
            for name in ("occluded", "occlusion")
        )


def id_text(id: object) -> str:
    """The same for 7, "7" and 7.0, as data frames write it."""
    return str(int(id) if isinstance(id, float) and id.is_integer() else id)


def _plain(value: Scalar | None) -> str:
    """Tools write the same flag as true, "true", 1 or "1"."""
    if isinstance(value, int | float):
        return f"{value:.15g}"
    return {"true": "1", "false": "0"}.get(str(value).lower(), str(value))


@frozen
class LabelledImage:
    path: Path
    id: int | str
    size: tuple[int, int] | None
    """Width and height, if the labels state them."""
    annotations: tuple[Annotation, ...]


@frozen
class LabelSet:
    path: Path
    images: tuple[LabelledImage, ...]
    category_ids: dict[str, int | str]
    keypoint_names: dict[str, tuple[str, ...]]
    notes: tuple[str, ...] = ()
    """Short counted lines on what was reshaped or skipped."""
    files: tuple[Path, ...] = ()
    """Those that the labels were read from, which no output may replace."""
