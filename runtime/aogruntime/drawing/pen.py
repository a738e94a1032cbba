"""A canvas that holds a picture and a legend, and the strokes that are drawn on it."""

import io
import itertools
import math
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from aogruntime.errors import AogError
from aogruntime.files import replacing
from aogruntime.graphs import Point

INK = "#16161a"
SEEN = "#19d9a0"
_LEAST_SIDE = 900  # Smaller pictures are enlarged, so that small objects' parts can be told apart.

Style = tuple[str, int | None]
"""A colour, and the length of its dashes."""
Legend = list[tuple[str, Style | None]]


class Pen:
    """Takes points in the picture's pixels. Widths, dashes and text grow with the drawing."""

    def __init__(self, picture: Image.Image, legend_rows: int = 1) -> None:
        self.zoom = max(1.0, min(_LEAST_SIDE / max(picture.size), 8))
        size = round(picture.width * self.zoom), round(picture.height * self.zoom)
        side = min(max(size), 2 * math.sqrt(size[0] * size[1]))  # Or a thin strip's legend would dwarf it.
        self.unit, self._bottom = max(1, round(side / 1100)), size[1]
        self.canvas = Image.new("RGB", (max(size[0], 640 * self.unit), size[1] + 26 * self.unit * legend_rows), INK)
        self.canvas.paste(picture.resize(size, Image.Resampling.BICUBIC))
        self._ink, self._font = ImageDraw.Draw(self.canvas), ImageFont.load_default(13 * self.unit)

    def apparent(self, length: float) -> float:
        """How long something looks, next to strokes and text."""
        return length * self.zoom / self.unit

    def dot(self, point: Point, colour: str, radius: int) -> None:
        self._ink.circle((point[0] * self.zoom, point[1] * self.zoom), radius * self.unit, colour)

    def shape(self, points: Sequence[Point], style: Style, width: int) -> None:
        """A closed polygon, or for two points a line."""
        self._shape([(x * self.zoom, y * self.zoom) for x, y in points], style, width)

    def _shape(self, points: list[Point], style: Style, width: int) -> None:
        colour, dash = style
        if dash is None:
            self._ink.line([*points, *points[:2]], colour, width * self.unit, joint="curve")
            return
        for (x, y), (u, v) in itertools.pairwise([*points, points[0]]):
            pieces = 2 * round(math.hypot(u - x, v - y) / (2 * dash * self.unit)) + 1
            for k in range(0, pieces, 2):
                ends = [(x + (u - x) * t / pieces, y + (v - y) * t / pieces) for t in (k, k + 1)]
                self._ink.line(ends, colour, width * self.unit)

    def tags_width(self, tags: list[tuple[str, str]]) -> float:
        """In the units of `apparent`."""
        return sum(self._ink.textlength(text, self._font) / self.unit + 6 for text, _ in tags)

    def tags(self, above: Point, tags: list[tuple[str, str]]) -> None:
        """A row of texts, each on its colour."""
        x = max(min(above[0] * self.zoom, self.canvas.width - self.tags_width(tags) * self.unit), 0)
        y = max(above[1] * self.zoom - 19 * self.unit, 0)
        for text, colour in tags:
            length = self.tags_width([(text, colour)]) * self.unit
            self._ink.rectangle((x, y, x + length, y + 17 * self.unit), colour)
            self._ink.text((x + 3 * self.unit, y + 9 * self.unit), text, INK, self._font, anchor="lm")
            x += length

    def legend(self, rows: list[Legend]) -> None:
        self._ink.rectangle((0, self._bottom, *self.canvas.size), INK)
        for number, entries in enumerate(rows):
            x, y, side = 8.0 * self.unit, self._bottom + (13 + 26 * number) * self.unit, 7 * self.unit
            for text, style in entries:
                if style:
                    self._shape(
                        [(x + u * side, y + v * side) for u, v in ((0, -1), (2.6, -1), (2.6, 1), (0, 1))], style, 2
                    )
                    x += 3.4 * side
                self._ink.text((x, y), text, "#ffffff", self._font, anchor="lm")
                x += self._ink.textlength(text, self._font) + 12 * self.unit


def encoded(drawing: Image.Image, path: Path) -> bytes:
    """In the format that the name asks for."""
    kind = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}.get(path.suffix.lower())
    if not kind:
        raise AogError(f"{path}: a drawing's name must end in .png, .jpg or .webp")
    try:
        drawing.save(content := io.BytesIO(), kind, quality=92, subsampling=0, compress_level=3)
    except (OSError, ValueError) as error:  # JPEG and WebP limit a picture's sides.
        raise AogError(f"{path}: cannot be written at {drawing.width} x {drawing.height} pixels: {error}") from None
    return content.getvalue()


def save(drawing: Image.Image, path: Path) -> None:
    content = encoded(drawing, path)
    with replacing(path) as file:
        file.write(content)
