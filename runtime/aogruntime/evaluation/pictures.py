"""An evaluation drawn: its precision-recall plot, and a sheet of its worst mistakes."""

import itertools
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from aogruntime.drawing.pen import INK, SEEN, save
from aogruntime.evaluation import charts
from aogruntime.evaluation.curves import RECALLS
from aogruntime.evaluation.figures import Evaluation, Mistake, Shape
from aogruntime.files import replacing
from aogruntime.images import load
from aogruntime.wording import counted

PLOT, SHEET = "precision-recall.png", "mistakes.png"
_TILE, _GAP, _LINE, _COLUMNS = 150, 6, 17, 8
_VIEW = 2.2  # A tile shows this many times the mistake's size.
_RESULT = "#ff6a1f"


def draw(evaluation: Evaluation, folder: Path) -> list[Path]:
    """Write the sheet and, if the labels give a curve, the plot. Returns their paths."""
    save(sheet(evaluation), folder / SHEET)
    if all(each.average_precision is None for each in evaluation.categories.values()):
        return [folder / SHEET]
    _plot(evaluation, folder / PLOT)
    return [folder / PLOT, folder / SHEET]


def _plot(evaluation: Evaluation, path: Path) -> None:
    with charts.panels(1, size=(6, 5)) as (figure, (axes,)), replacing(path) as file:
        for (name, each), colour in zip(evaluation.categories.items(), itertools.cycle(charts.COLOURS)):
            if each.average_precision is not None:
                label = f"AP {each.average_precision:.1%}: {name}"
                axes.step(RECALLS, each.ranking.precisions(), "--" if each.is_part else "-", color=colour, label=label)
                if each.precision is not None and each.recall is not None:
                    axes.plot(each.recall, each.precision, "o", color=colour)
        axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
        axes.set_title(f"Dots mark the threshold of {evaluation.threshold:g}")
        axes.legend(loc="best")
        figure.savefig(file, format="png", dpi=130)


def sheet(evaluation: Evaluation) -> Image.Image:
    sections = []
    for name, each in evaluation.categories.items():
        sections.append((f"{name}: {each.objects - each.found} missed", each.worst_misses))
        if each.false_alarms is not None:
            sections.append((f"{name}: {counted(each.false_alarms, 'false alarm')}", each.worst_false_alarms))
    step, row_height = _TILE + _GAP, _TILE + 2 * _LINE + _GAP
    heights = [2 * _LINE + -(-len(mistakes) // _COLUMNS) * row_height for _, mistakes in sections]
    canvas = Image.new("RGB", (_COLUMNS * step + _GAP, sum(heights) + 2 * _LINE), INK)
    ink, small, large = ImageDraw.Draw(canvas), ImageFont.load_default(12), ImageFont.load_default(16)
    for x, text, colour in ((0, "label", SEEN), (50, "result", _RESULT), (110, "The worst come first.", "white")):
        ink.text((_GAP + x, _GAP), text, colour, large)
    places = []
    for (title, mistakes), top in zip(sections, itertools.accumulate(heights, initial=2 * _LINE), strict=False):
        ink.text((_GAP, top + _GAP), title, "white", large)
        for number, mistake in enumerate(mistakes):
            row, column = divmod(number, _COLUMNS)
            places.append((mistake, _GAP + column * step, top + 2 * _LINE + row * row_height))
    for path, same in itertools.groupby(sorted(places, key=lambda each: each[0].image), lambda each: each[0].image):
        picture = load(path, "RGB")
        for mistake, x, y in same:
            canvas.paste(_tile(picture, mistake), (x, y))
            probability = "" if mistake.probability is None else f" {mistake.probability:.2f}"
            ink.text((x, y + _TILE + 2), mistake.cause + probability, "white", small)
            ink.text(
                (x, y + _TILE + _LINE), path.name if len(path.name) < 22 else "..." + path.name[-19:], "#aaa", small
            )
    return canvas


def _tile(picture: Image.Image, mistake: Mistake) -> Image.Image:
    shapes = [(shape, colour) for shape, colour in ((mistake.label, SEEN), (mistake.result, _RESULT)) if shape]
    x, y, width, height = shapes[0][0].box
    side = min(max(_VIEW * max(width, height), 32), 1.1 * max(picture.size))
    left, top, zoom = x + (width - side) / 2, y + (height - side) / 2, _TILE / side
    shrink = max(int(1 / zoom), 1)  # `transform` does not smooth what it shrinks.
    extent = [value / shrink for value in (left, top, left + side, top + side)]
    tile = picture.reduce(shrink).transform((_TILE, _TILE), Image.Transform.EXTENT, extent, Image.Resampling.BICUBIC)
    for shape, colour in shapes:
        points = [((u - left) * zoom, (v - top) * zoom) for u, v in _corners(shape)]
        ImageDraw.Draw(tile).line([*points, points[0]], colour, 2)
    return tile


def _corners(shape: Shape) -> tuple[tuple[float, float], ...]:
    x, y, width, height = shape.box
    return shape.outline or ((x, y), (x + width, y), (x + width, y + height), (x, y + height))
