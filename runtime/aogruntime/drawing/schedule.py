"""A schedule as two charts: at which sizes each node is scanned, and how many rows reach each probe."""

import math

from aogruntime.drawing import svg
from aogruntime.drawing.learned import card
from aogruntime.drawing.svg import ALPHA, BETA, FAINT, Piece, short, tag, text, text_width
from aogruntime.inference.probing import SMALLEST_VISIBLE
from aogruntime.plan.schedule import ProbeChoice, ScanChoice, Schedule

_BAR, _ROW = 220.0, 16
_OCTAVES = 3, 10  # The axis runs from 8 to 1,024 px.
_PALE = "#d9dce3"


def schedule_charts(schedule: Schedule) -> list[Piece]:
    charts = []
    if scans := schedule.scans:
        ticks = "".join(text(_place(k) - 4, 8, str(2**k), 10, FAINT) for k in range(*_OCTAVES))
        rows = [("width, px", ticks, "ms/MP"), *((each.node, _sizes(each), _saving(each)) for each in scans)]
        charts.append(
            card("Scans", _chart(rows), ["Coloured: scanned. Gray: only probed.", "Blank: too small to check."])
        )
    if probes := schedule.probes:
        most = max(1.0, *(each.rows for each in probes))
        rows = [(each.step, _bar(0, _BAR * each.rows / most, BETA), _checking(each)) for each in probes]
        charts.append(card("Probes, in order", _chart(rows), ["The rows that each checks in a megapixel."]))
    return charts


def _chart(rows: list[tuple[str, str, str]]) -> Piece:
    left = max(text_width(short(name)) for name, _, _ in rows) + 10
    width = left + _BAR + 8 + max(text_width(note, 10) for _, _, note in rows)
    drawn = (
        text(0, 8, short(name)) + f'<g transform="translate({left:.1f})">{bar}</g>' + text(left + _BAR + 8, 8, note, 10)
        for name, bar, note in rows
    )
    return svg.column([Piece(width, _ROW, row) for row in drawn], 1)


def _place(octave: float) -> float:
    return _BAR * min(max((octave - _OCTAVES[0]) / (_OCTAVES[1] - _OCTAVES[0]), 0), 1)


def _bar(left: float, right: float, colour: str) -> str:
    return tag("rect", x=left, y=3, width=right - left, height=10, fill=colour) if right > left else ""


def _sizes(choice: ScanChoice) -> str:
    widths = SMALLEST_VISIBLE * choice.ladder.window, choice.ladder.width_at(choice.first_level)
    visible, scanned = (_place(math.log2(width)) for width in widths)
    return _bar(visible, scanned, _PALE) + _bar(scanned, _BAR, ALPHA)


def _saving(choice: ScanChoice) -> str:
    needed = "pinned" if choice.needed_by is None else f"needed by {choice.needed_by}"
    return f"{choice.work[1]:.1f} of {choice.work[0]:.1f}; {needed}"


def _checking(choice: ProbeChoice) -> str:
    floor = "" if choice.floor is None else f"; then drop below {choice.floor:+.1f}"
    return f"{choice.rows:.0f} at {choice.work:.0f} µs{floor}"
