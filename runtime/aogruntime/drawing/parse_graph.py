"""One parse as a tree, for notebooks."""

from typing import TYPE_CHECKING

from aogruntime.drawing import svg
from aogruntime.drawing.andor import boxed, centred
from aogruntime.drawing.layers import Block, Port, arranged
from aogruntime.drawing.svg import ALPHA, BETA, FAINT, GAMMA, INK, Drawing, Piece, short, tag, text

if TYPE_CHECKING:
    from aogruntime.graphs import Evidence, Parse

_STATES = {"seen": ("#008a64", None), "predicted": (FAINT, "2 2"), "missing": ("#d55e00", "6 3")}
_BAR = 90.0


def parse_drawing(found: "Parse") -> Drawing:
    blocks: dict[str, Block] = {}

    def add(parse: "Parse", role: str, key: str, also: tuple[str, ...] = ()) -> None:
        piece = _card(parse, role)
        ports = [Port(piece.width / 2, piece.height, child, GAMMA) for child in also]
        ports += [Port(piece.width / 2, piece.height, f"{key}.{slot}") for slot in parse.parts]
        blocks[key] = Block(piece, piece.width / 2, tuple(ports))
        for slot, part in parse.parts.items():
            add(part, slot, f"{key}.{slot}")
        if parse.context:
            add(parse.context, "context", f"^{key}", (key,))

    add(found, "", "")
    pieces = [arranged(blocks, FAINT), *([_evidence(found.evidence, found)] if found.evidence else [])]
    return Drawing.of(svg.flow(pieces, svg.PAGE, 36), found.summary)


def _card(parse: "Parse", role: str) -> Piece:
    colour, dashes = _STATES[parse.state]
    x, y, width, height = map(round, parse.box)
    lines = [centred(short(role), 11, INK)] if role else []
    lines.append(centred(short(f"{parse.node}[{parse.case}]" if parse.case else parse.node), 13, INK, bold=True))
    lines.append(centred(f"{parse.state} {parse.probability:.2f}", 11, colour))
    lines.append(centred(f"({x}, {y}) {width} x {height}"))
    return boxed(lines, colour, stroke_width=1.6, stroke_dasharray=dashes, rx=12 if parse.parts else None)


def _evidence(evidence: "Evidence", found: "Parse") -> Piece:
    terms = [("α", evidence.alpha, ALPHA), ("β", evidence.beta, BETA), ("γ", evidence.gamma, GAMMA)]
    terms += [("prior", evidence.prior, FAINT), ("score", found.score, INK)]
    low, high = min(0, *(value for _, value, _ in terms)), max(1, *(value for _, value, _ in terms))
    scale, rows = _BAR / (high - low), []
    for name, value, colour in terms:
        bar = tag("rect", x=84.0 + scale * (min(value, 0) - low), y=2, width=scale * abs(value), height=12, fill=colour)
        rows.append(
            Piece(84 + _BAR, 16, text(0, 8, name, fill=colour) + text(76, 8, f"{value:+.1f}", anchor="end") + bar)
        )
    title = f"Evidence, in log odds{'' if found.calibrated else ' (uncalibrated)'}"
    return svg.column(
        [svg.line_of(title, bold=True), *rows, svg.line_of(f"found by {'+'.join(found.found_by)}", fill=FAINT)], 3
    )
