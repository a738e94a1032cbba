"""SVG, put together from pieces that know their size.

It has no style sheet and no ids, so several drawings can stand in one notebook. All text is escaped here.
"""

import html
import os
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from attrs import frozen

from aogruntime.errors import AogError
from aogruntime.files import replacing
from aogruntime.wording import printable

INK, FAINT, RULE = "#16161a", "#62666e", "#c9ccd2"
ALPHA, BETA, GAMMA, RELATION = (
    "#a86a00",
    "#0072b2",
    "#c2478f",
    "#008a64",
)  # Okabe and Ito's hues, dark enough for white.
PAGE = 1200
_MARGIN = 20
_LONGEST_NAME = 48


def tag(name: str, inside: str = "", /, **attributes: object) -> str:
    """`inside` is markup. An underscore in an attribute's name stands for a hyphen."""
    written = (
        f' {key.replace("_", "-")}="{f"{value:.1f}" if isinstance(value, float) else _escaped(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{''.join(written)}{f'>{inside}</{name}>' if inside else '/>'}"


def _escaped(words: str) -> str:
    return html.escape(printable(words))


def text(
    x: float, y: float, words: str, size: int = 11, fill: str = INK, anchor: str = "start", bold: bool = False
) -> str:
    """`y` is the middle of the line."""
    style = {"font_size": size, "fill": fill, "text_anchor": anchor, "font_weight": "bold" if bold else None}
    return tag("text", _escaped(words), x=float(x), y=y + 0.35 * size, **style)


def text_width(words: str, size: int = 11, bold: bool = False) -> float:
    """The viewer chooses the font, so this errs on the wide side."""

    def ems(char: str) -> float:
        if char in "MWmw%@" or unicodedata.east_asian_width(char) in "WF":
            return 1.0
        return 0.36 if char in "fijlrtI.,:;()'/ " else 0.72 if char.isupper() else 0.63

    return sum(map(ems, words)) * size * (1.12 if bold else 1)


def short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def polyline(points: Iterable[Sequence[float]], stroke: str, **style: object) -> str:
    return tag("polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points), stroke=stroke, **style)


@frozen
class Piece:
    width: float
    height: float
    markup: str

    def at(self, x: float, y: float) -> str:
        return tag("g", self.markup, transform=f"translate({x:.1f} {y:.1f})")


def line_of(words: str, size: int = 11, fill: str = INK, bold: bool = False) -> Piece:
    return Piece(text_width(words, size, bold), 1.4 * size, text(0, 0.7 * size, words, size, fill, bold=bold))


def paragraph(words: str, width: float, size: int = 11, fill: str = FAINT) -> Piece:
    lines = [""]
    for word in words.split():
        if lines[-1] and text_width(f"{lines[-1]} {word}", size) > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return column([line_of(line, size, fill) for line in lines], 0)


def column(pieces: Iterable[Piece], gap: float) -> Piece:
    return flow(pieces, 0, 0, gap)


def flow(pieces: Iterable[Piece], width: float, gap: float, row_gap: float | None = None) -> Piece:
    """Left to right, in rows of at most this width."""
    x = y = right = bottom = 0.0
    placed: list[str] = []
    for piece in pieces:
        if placed and x + piece.width >= width:
            x, y = 0.0, bottom + (gap if row_gap is None else row_gap)
        placed.append(piece.at(x, y))
        right, bottom, x = max(right, x + piece.width), max(bottom, y + piece.height), x + piece.width + gap
    return Piece(right, bottom, "\n".join(placed))


@frozen(repr=False)
class Drawing:
    """An SVG document. It shows itself in a notebook."""

    svg: str

    @staticmethod
    def of(piece: Piece, title: str) -> "Drawing":
        width, height = round(piece.width + 2 * _MARGIN), round(piece.height + 2 * _MARGIN)
        inside = tag("title", _escaped(title)), tag("rect", width=width, height=height, fill="#ffffff")
        root = {"xmlns": "http://www.w3.org/2000/svg", "width": width, "height": height, "fill": "none"}
        style = {"viewBox": f"0 0 {width} {height}", "font_family": "Helvetica, Arial, DejaVu Sans, sans-serif"}
        return Drawing(tag("svg", "\n".join((*inside, piece.at(_MARGIN, _MARGIN))), **root, **style) + "\n")

    def save(self, path: str | os.PathLike[str]) -> None:
        if Path(path).suffix.lower() not in (".svg", ""):
            raise AogError(f"{path}: the drawing is SVG, so its name must end in .svg")
        with replacing(Path(path)) as file:
            file.write(self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg
