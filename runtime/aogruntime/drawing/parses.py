"""Parse graphs drawn on their picture."""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from aogruntime.errors import AogError
from aogruntime.files import replacing
from aogruntime.graphs import Parse, Point, State
from aogruntime.images import ImageSource, load
from aogruntime.plan.terms import Process

# Okabe and Ito's palette, which colour-blind readers can tell apart. States differ in their dashes too.
_PROCESS_COLOURS: dict[Process, str] = {"alpha": "#f0e442", "beta": "#56b4e9", "gamma": "#f08ac8"}
_STATE_STYLES = {State.SEEN: ("#19d9a0", None), State.PREDICTED: ("#ffffff", 2), State.MISSING: ("#ff6a1f", 6)}
_INK = "#16161a"
_LEAST_SIDE = 900  # Smaller pictures are enlarged, so that small objects' parts can be told apart.
_ROOMY = 36  # Objects that are drawn narrower than this get dots for parts, and no caption.


def draw(image: ImageSource, objects: Sequence[Parse]) -> Image.Image:
    """The picture with its parses and a legend.

    An object's box has the colour of the proposing process that gave most evidence, and its caption names each process
    that proposed it. A part's box shows its state. Context is a thin dashed box.
    """
    picture = load(image, "RGB")
    zoom = max(1.0, min(_LEAST_SIDE / max(picture.size), 8))
    picture = picture.resize((round(picture.width * zoom), round(picture.height * zoom)), Image.Resampling.BICUBIC)
    unit = max(1, round(max(picture.size) / 1100))
    canvas = Image.new("RGB", (max(picture.width, 640 * unit), picture.height + 26 * unit), _INK)
    canvas.paste(picture)
    pen = _Pen(canvas, zoom, unit)
    for found in reversed(objects):
        pen.graph(found)
    for found in reversed(objects):
        pen.caption(found)
    pen.legend(picture.height)
    return canvas


def save(drawing: Image.Image, path: Path) -> None:
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in ("PNG", "JPEG", "WEBP"):
        raise AogError(f"{path}: a drawing's name must end in .png, .jpg or .webp")
    with replacing(path) as file:
        drawing.save(file, kind, quality=92, subsampling=0, compress_level=3)


def leading_process(found: Parse) -> Process:
    return max(found.found_by or ("alpha",), key=lambda process: getattr(found.evidence, process, 0))


class _Pen:
    def __init__(self, canvas: Image.Image, zoom: float, unit: int) -> None:
        self.ink, self.size, self.zoom, self.unit = ImageDraw.Draw(canvas), canvas.size, zoom, unit
        self.font = ImageFont.load_default(13 * unit)

    def graph(self, found: Parse) -> None:
        if found.context and found.context.state is State.SEEN and "gamma" in found.found_by:
            self.outline(self.corners(found.context), _PROCESS_COLOURS["gamma"], 1, dash=4)
        self.parts(found, self.is_roomy(found))
        self.outline(self.corners(found), _PROCESS_COLOURS[leading_process(found)], 3 if self.is_roomy(found) else 2)

    def is_roomy(self, found: Parse) -> bool:
        return found.box[2] * self.zoom >= _ROOMY * self.unit

    def parts(self, found: Parse, roomy: bool) -> None:
        for part in found.parts.values():
            colour, dash = _STATE_STYLES[part.state]
            x, y, width, height = (value * self.zoom for value in part.box)
            self.ink.circle((x + width / 2, y + height / 2), (1 + roomy) * self.unit, colour)
            if roomy:
                self.outline(self.corners(part), colour, 2 if width > _ROOMY * self.unit else 1, dash)
            self.parts(part, roomy)

    def corners(self, found: Parse) -> list[Point]:
        return [(x * self.zoom, y * self.zoom) for x, y in found.corners]

    def outline(self, corners: Sequence[Point], colour: str, width: int, dash: int | None = None) -> None:
        if dash is None:
            self.ink.line([*corners, *corners[:2]], colour, width * self.unit, joint="curve")
            return
        for (x, y), (u, v) in itertools.pairwise([*corners, corners[0]]):
            pieces = 2 * round(math.hypot(u - x, v - y) / (2 * dash * self.unit)) + 1
            for k in range(0, pieces, 2):
                ends = [(x + (u - x) * t / pieces, y + (v - y) * t / pieces) for t in (k, k + 1)]
                self.ink.line(ends, colour, width * self.unit)

    def caption(self, found: Parse) -> None:
        """The name and probability, then a tag for each process that proposed the object."""
        width = found.box[2] * self.zoom
        if not self.is_roomy(found):
            return
        name = f"{found.node} {found.case}" if found.case else found.node
        tags = [(f"{name} {found.probability:.2f}", "#ffffff"), *((p, _PROCESS_COLOURS[p]) for p in found.found_by)]
        lengths = [self.ink.textlength(text, self.font) + 6 * self.unit for text, _ in tags]
        if sum(lengths) > 2.2 * width:
            tags = [(f"{found.probability:.2f}", _PROCESS_COLOURS[leading_process(found)])]
            lengths = [self.ink.textlength(tags[0][0], self.font) + 6 * self.unit]
        x = max(min(found.box[0] * self.zoom, self.size[0] - sum(lengths)), 0)
        y = max(min(y for _, y in self.corners(found)) - 19 * self.unit, 0)
        for (text, colour), length in zip(tags, lengths, strict=True):
            self.ink.rectangle((x, y, x + length, y + 17 * self.unit), colour)
            self.ink.text((x + 3 * self.unit, y + 9 * self.unit), text, _INK, self.font, anchor="lm")
            x += length

    def legend(self, top: int) -> None:
        self.ink.rectangle((0, top, *self.size), _INK)
        entries: list[tuple[str, tuple[str, int | None] | None]] = [("found by", None)]
        entries += [(process, (colour, None)) for process, colour in _PROCESS_COLOURS.items()]
        entries += [("   parts", None), *_STATE_STYLES.items()]
        x, y, side = 8.0 * self.unit, top + 13 * self.unit, 7 * self.unit
        for text, style in entries:
            if style:
                square = [(x, y - side), (x + 2.6 * side, y - side), (x + 2.6 * side, y + side), (x, y + side)]
                self.outline(square, style[0], 2, style[1])
                x += 3.4 * side
            self.ink.text((x, y), text, "#ffffff", self.font, anchor="lm")
            x += self.ink.textlength(text, self.font) + 12 * self.unit
