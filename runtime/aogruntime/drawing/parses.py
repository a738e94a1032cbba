"""Parse graphs drawn on their picture."""

from collections.abc import Sequence

from PIL import Image

from aogruntime.drawing import figures
from aogruntime.drawing.pen import SEEN, Legend, Pen, Style
from aogruntime.graphs import Parse, State
from aogruntime.images import ImageSource, load
from aogruntime.plan.terms import Process

# After Okabe and Ito's palette, which colour-blind readers can tell apart. States differ in their dashes too.
_PROCESS_COLOURS: dict[Process, str] = {"alpha": "#f0e442", "beta": "#56b4e9", "gamma": "#f08ac8"}
_STATE_STYLES: dict[State, Style] = {
    State.SEEN: (SEEN, None),
    State.PREDICTED: ("#ffffff", 2),
    State.MISSING: ("#ff6a1f", 6),
}
_LEGEND: Legend = [
    ("found by", None),
    *((process, (colour, None)) for process, colour in _PROCESS_COLOURS.items()),
    ("   parts", None),
    *_STATE_STYLES.items(),
]
_ROOMY = 36  # Objects that look narrower than this get dots for parts, and no caption.


def draw(image: ImageSource, objects: Sequence[Parse]) -> Image.Image:
    """The picture with its parses and a legend.

    A rigid object's box has the colour of the proposing process that gave most evidence, and its caption names each
    process that proposed it. A part's box shows its state. Context is a thin dashed box. A geometric object is drawn
    in its node's colour.
    """
    rigid, geometric = (
        [found for found in objects if figures.is_geometric(found) == wanted] for wanted in (False, True)
    )
    legend = [*([_LEGEND] if rigid or not geometric else []), *([figures.legend(geometric)] if geometric else [])]
    pen = Pen(load(image, "RGB"), len(legend))
    figures.draw(pen, geometric)
    for found in reversed(rigid):
        roomy = pen.apparent(found.box[2]) >= _ROOMY
        if found.context and found.context.state is State.SEEN and _leading_process(found) == "gamma":
            pen.shape(found.context.corners, (_PROCESS_COLOURS["gamma"], 4), 1)
        _parts(pen, found, roomy)
        pen.shape(found.corners, (_PROCESS_COLOURS[_leading_process(found)], None), 3 if roomy else 2)
    for found in reversed(rigid):
        _caption(pen, found)
    pen.legend(legend)
    return pen.canvas


def _leading_process(found: Parse) -> Process:
    return max(found.found_by or ("alpha",), key=lambda process: getattr(found.evidence, process, 0))


def _parts(pen: Pen, found: Parse, roomy: bool) -> None:
    for part in sorted(found.parts.values(), key=lambda part: part.state is State.SEEN):  # What is seen goes on top.
        x, y, width, height = part.box
        pen.dot((x + width / 2, y + height / 2), _STATE_STYLES[part.state][0], 1 + roomy)
        if roomy:
            pen.shape(
                part.corners,
                _STATE_STYLES[part.state],
                2 if part.state is State.SEEN and pen.apparent(width) > _ROOMY else 1,
            )
        _parts(pen, part, roomy)


def _caption(pen: Pen, found: Parse) -> None:
    if (width := pen.apparent(found.box[2])) < _ROOMY:
        return
    name = f"{found.node} {found.case}" if found.case else found.node
    tags = [(f"{name} {found.probability:.2f}", "#ffffff"), *((p, _PROCESS_COLOURS[p]) for p in found.found_by)]
    if pen.tags_width(tags) > 2.2 * width:
        tags = [(f"{found.probability:.2f}", _PROCESS_COLOURS[_leading_process(found)])]
    pen.tags((found.box[0], min(y for _, y in found.corners)), tags)
