"""A whole model on one sheet: its graph, what it has learned, and how it was made."""

import math
from collections.abc import Iterator

import attrs
import numpy as np

from aogruntime.drawing import learned, svg
from aogruntime.drawing.andor import graph_figure
from aogruntime.drawing.likeness import patch_likeness
from aogruntime.drawing.schedule import schedule_charts
from aogruntime.drawing.svg import BETA, FAINT, PAGE, RULE, Drawing, Piece, short, tag, text, text_width
from aogruntime.inference.geometric.joining import PERFECT_FIT
from aogruntime.parameters import Parameters
from aogruntime.plan import Plan
from aogruntime.plan.inference import Join
from aogruntime.record import Figures, Record
from aogruntime.scorers import Curve
from aogruntime.structure import AndOrGraph
from aogruntime.structure.planned import planned_graph

_LEAST_WIDTH = 940
_BAR = 70.0


def model_drawing(plan: Plan, parameters: Parameters, record: Record) -> Drawing:
    graph = planned_graph(plan, parameters)
    figure = graph_figure(graph)
    width = min(max(figure.width, _LEAST_WIDTH), PAGE)
    wholes = [each for each in graph.vertices.values() if each.kind == "and" and not each.geometric]
    sections = [
        (
            "α: templates",
            "A gray picture is one that the detector, or a network's trees, score highly. "
            "Bars are the edges that it weighs most.",
            list(_templates(graph, parameters, record)),
        ),
        (
            "β and γ: parts in their parents",
            f"Dashed boxes are the usual places. Ellipses and ranges reach {learned.DEVIATIONS} standard deviations.",
            [learned.card(each.name, learned.parts_in_parent(each, parameters), []) for each in wholes],
        ),
        (
            "Relations between siblings",
            "Where one part is expected once the other, in black, is found.",
            [learned.sibling_relation(each, pair, parameters) for each in wholes for pair in each.relations],
        ),
        (
            "Relations on measures",
            "Log ratio against the measure, in pixels or degrees. Above the middle line it speaks for the node. "
            "Dashed curves are stated, and solid ones learned.",
            list(_curves(plan, graph, parameters, width)),
        ),
        (
            "Training record",
            f"Seed {record.seed}. Precision and recall are at a threshold of 0.5.",
            list(_record(record, width)),
        ),
        (
            "Schedule",
            plan.schedule.summary if plan.schedule else "",
            schedule_charts(plan.schedule) if plan.schedule else [],
        ),
    ]
    pieces = [_section(title, gloss, cards, width) for title, gloss, cards in sections if cards]
    return Drawing.of(svg.column([figure, *pieces], 24), plan.name)


def _section(title: str, gloss: str, cards: list[Piece], width: float) -> Piece:
    rule = Piece(width, 4, svg.polyline([(0, 0), (width, 0)], RULE))
    heading = svg.column([rule, svg.line_of(title, 15, bold=True), svg.paragraph(gloss, width)], 2)
    return svg.column([heading, svg.flow(cards, width, 24, 18)], 12)


def _templates(graph: AndOrGraph, parameters: Parameters, record: Record) -> Iterator[Piece]:
    for name, vertex in graph.vertices.items():
        if name in parameters.patches:
            picture = learned.gray_picture(patch_likeness(parameters.patches[name]))
        elif name in parameters.detectors and vertex.window:
            picture = learned.template_picture(parameters.detectors[name].terminal)
        else:
            continue
        notes = [f"{vertex.alpha}, {' x '.join(map(str, vertex.window or ()))} px"]
        yield learned.card(
            name, picture, notes + [f"{record.examples.get(name, 0):,} examples"] * (name in record.examples)
        )


def _curves(plan: Plan, graph: AndOrGraph, parameters: Parameters, width: float) -> Iterator[Piece]:
    joins = {step.node: step for step in plan.inference if isinstance(step, Join)}
    for name in graph.vertices:
        curves = dict(parameters.scorers[name].curves) if name in parameters.scorers else {}
        relations = joins[name].patterns[0].relations if name in joins else ()
        stated = {relation.name: relation.normal for relation in relations if relation.normal}
        for words, (mean, deviation) in stated.items():
            offsets = np.linspace(-3, 3, 25)
            curves[words] = Curve(mean + deviation * offsets, PERFECT_FIT - offsets**2 / 2)
        if curves:
            reach = max(math.ceil(max(np.abs(curve.values).max() for curve in curves.values())), 1)
            plots = [learned.curve_plot(words, curve, reach, words in stated) for words, curve in curves.items()]
            yield svg.column(
                [svg.line_of(f"{short(name)}, from -{reach} to {reach}", 12, bold=True), svg.flow(plots, width, 10)], 4
            )


def _record(record: Record, width: float) -> Iterator[Piece]:
    facts = str(attrs.evolve(record, examples={}, held_back={})).splitlines()
    told = svg.column([svg.paragraph(line, width, 12, svg.INK) for line in facts or ["It was given no data."]], 2)
    yield Piece(width, told.height, told.markup)
    for node, by_processes in record.held_back.items():
        objects = max((each.objects for each in by_processes.values()), default=0)
        yield learned.card(f"{node}: {objects:,} held-back objects", _table(by_processes), [])


def _table(by_processes: dict[str, Figures]) -> Piece:
    left = max(map(text_width, by_processes), default=0) + 10
    columns = [left + k * (_BAR + 52) for k in range(4)]
    rows = [
        "".join(text(x, 8, words, 10, FAINT) for x, words in zip(columns, ("precision", "recall", "AP"), strict=False))
    ]
    for processes, each in by_processes.items():
        cells = (
            tag("rect", x=x, y=3, width=_BAR, height=10, fill="#eceef2")
            + tag("rect", x=x, y=3, width=_BAR * share, height=10, fill=BETA)
            + text(x + _BAR + 4, 8, f"{share:.1%}", 10)
            for x, share in zip(columns, (each.precision, each.recall, each.average_precision), strict=False)
        )
        rows.append(text(0, 8, processes) + "".join(cells))
    return svg.column([Piece(columns[-1], 16, row) for row in rows], 1)
