"""A study's charts, as SVG. They hold no pixels of the data."""

import io
import itertools
from collections.abc import Callable, Sequence

import numpy as np
from attrs import frozen
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aogruntime.evaluation.charts import COLOURS, panels
from aogruntime.evaluation.curves import RECALLS
from aogruntime.study.findings import grouped
from aogruntime.study.human import HumanMeasurement
from aogruntime.study.results import FALSE_ALARMS, Curve, Experiment, Measurement, Results, Setting

_PROCESS_COLOURS = {
    "alpha": COLOURS[1],
    "beta": COLOURS[0],
    "gamma": COLOURS[2],
    "alpha+beta": COLOURS[3],
    "alpha+gamma": COLOURS[2],
    "alpha+beta+gamma": COLOURS[6],
    "all": COLOURS[6],
}
_MEASURE = "information contribution"


@frozen
class _Layout:
    panel: Callable[[Setting], str]
    line: Callable[[Setting], str]
    columns: int = 2


_LAYOUTS: dict[Experiment, _Layout] = {
    "alpha": _Layout(lambda s: f"alpha, {s.kind}", lambda s: s.node),
    "beta": _Layout(lambda s: f"beta of {s.node} from {len(s.given)} parts", lambda s: " + ".join(s.given)),
    "conditions": _Layout(lambda s: f"{s.node}, {s.condition}", lambda s: s.process, 4),
    "figures": _Layout(lambda s: s.node, lambda s: f"alpha, {s.kind}" if s.kind else "beta", 3),
    "mixing": _Layout(lambda s: f"alpha of {s.node} at {s.size} px", lambda s: str(s.kind)),
}


def draw_all(results: Results, people: Sequence[HumanMeasurement]) -> dict[str, str]:
    """By name: one for each experiment, and two of the whole parses."""
    by_people = {each.setting: each.normalised for each in people}
    charts = {}
    for experiment, layout in _LAYOUTS.items():
        shown = [m for m in results.of(experiment) if experiment != "beta" or m.setting.condition == "clear"]
        if shown:
            charts[str(experiment)] = _lines(shown, layout, by_people)
    if results.of("gamma"):
        charts["gamma"] = _bars(results.of("gamma"), by_people)
    if results.curves:
        charts |= {"roc": _curves(results.curves, roc=True), "precision-recall": _curves(results.curves, roc=False)}
    return charts


def _lines(measurements: list[Measurement], layout: _Layout, people: dict[Setting, float]) -> str:
    groups = grouped(measurements, lambda each: layout.panel(each.setting))
    names = list(dict.fromkeys(layout.line(each.setting) for each in measurements))
    colours = dict(zip(names, itertools.cycle(COLOURS)))
    if measurements[0].setting.experiment in ("conditions", "figures"):
        others = itertools.cycle((COLOURS[1], COLOURS[4], COLOURS[3], COLOURS[7]))
        colours = {name: _PROCESS_COLOURS.get(name) or next(others) for name in names}
    by_share, own_legends = (measurements[0].setting.experiment == name for name in ("mixing", "beta"))
    size = (
        (4.6, 4.6 if own_legends else 3.4) if layout.columns == 2 or len(groups) == 1 else (9.2 / layout.columns, 2.7)
    )
    with panels(len(groups), layout.columns, size) as (figure, all_axes):
        for axes, (title, members) in zip(all_axes, groups.items(), strict=True):
            for number, (name, line) in enumerate(grouped(members, lambda each: layout.line(each.setting)).items()):
                x = [100 * each.setting.mixed if by_share else each.setting.size for each in line]
                colour = COLOURS[number % len(COLOURS)] if own_legends else colours[name]
                style = "o--" if name == "all" or number >= len(COLOURS) else "o-"
                axes.plot(x, [each.normalised.value for each in line], style, color=colour, label=name, markersize=3)
                low, high = zip(*(each.normalised.interval for each in line), strict=True)
                axes.fill_between(x, low, high, color=colour, alpha=0.12, linewidth=0)
                if seen := [
                    (at, people[each.setting]) for at, each in zip(x, line, strict=True) if each.setting in people
                ]:
                    axes.plot(*zip(*seen, strict=True), "D:", color=colour, fillstyle="none", label=f"people: {name}")
            if not by_share:
                axes.set_xscale("log")
                axes.minorticks_off()
            ticks = sorted({100 * each.setting.mixed if by_share else each.setting.size for each in members})
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
            axes.set(
                title=title, xlabel="% of examples unrecognisable" if by_share else "size in px", ylim=(-0.02, 1.02)
            )
            if members[0].setting.experiment == "figures":  # Figures are hard to tell from each other.
                axes.set_ylim(top=1.1 * axes.dataLim.ymax + 0.02)
            if own_legends:  # Subsets often lie close together.
                axes.set_ylim(bottom=min(each.normalised.interval[0] for each in measurements) - 0.02)
                axes.legend(
                    loc="upper center",
                    bbox_to_anchor=(0.5, -0.17),
                    ncols=1 + (len(members[0].setting.given) < 3),
                    fontsize=8,
                )
        for axes in all_axes[:: layout.columns]:
            axes.set_ylabel(_MEASURE)
        if not own_legends:
            _shared_legend(figure, all_axes)
        return _svg(figure)


def _bars(measurements: list[Measurement], people: dict[Setting, float]) -> str:
    groups = grouped(measurements, lambda each: each.setting.kind)
    edges = list(dict.fromkeys(".".join(each.setting.given) for each in measurements))
    with panels(len(groups), 2, (4.6, 1.3 + 0.4 * len(edges))) as (figure, all_axes):
        for axes, (kind, members) in zip(all_axes, groups.items(), strict=True):
            for number, (condition, bars) in enumerate(grouped(members, lambda each: each.setting.condition).items()):
                y = [edges.index(".".join(each.setting.given)) + 0.36 * number - 0.18 for each in bars]
                label = "the node is masked" if condition == "masked" else "the node is in view"
                axes.barh(y, [each.normalised.value for each in bars], 0.34, color=COLOURS[2 + 3 * number], label=label)
                axes.hlines(
                    y, *zip(*(each.normalised.interval for each in bars), strict=True), color="black", linewidth=1
                )
                if seen := [
                    (people[each.setting], at) for at, each in zip(y, bars, strict=True) if each.setting in people
                ]:
                    axes.plot(*zip(*seen, strict=True), "kD", fillstyle="none", label="people")
            axes.set_yticks(range(len(edges)), edges)
            axes.set(title=f"gamma at {members[0].setting.size} px, {kind}", xlabel=_MEASURE, xlim=(0, 1.02))
            axes.invert_yaxis()
        _shared_legend(figure, all_axes)
        return _svg(figure)


def _curves(curves: Sequence[Curve], roc: bool) -> str:
    groups = grouped(curves, lambda curve: f"{curve.category}\n{curve.test}")
    columns = 2 if len(groups) in (2, 4) else 3
    with panels(len(groups), columns, (9.2 / min(columns, max(len(groups), 2)), 3.6)) as (figure, all_axes):
        for axes, (title, members) in zip(all_axes, groups.items(), strict=True):
            for curve in members:
                plain = curve.weights == "plain"
                x, y = (FALSE_ALARMS, curve.recall_by_false_alarms) if roc else (RECALLS, curve.precision_by_recall)
                colour, label = _PROCESS_COLOURS[curve.processes], curve.processes + ", plain sum" * plain
                axes.plot(x, np.array(y), "--" if plain else "-", color=colour, label=label, linewidth=1.3)
            axes.set_title(title, fontsize=9)
            axes.set(xlabel="recall", ylabel="precision", ylim=(-0.02, 1.02))
            if roc:
                axes.set(xscale="log", xlabel="false alarms for each labelled object", ylabel="recall")
                axes.set_xticks([0.001, 0.01, 0.1, 1], ["0.001", "0.01", "0.1", "1"])
        _shared_legend(figure, all_axes)
        return _svg(figure)


def _shared_legend(figure: Figure, all_axes: list[Axes]) -> None:
    entries = {label: line for axes in all_axes for line, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    columns = 2 if len(all_axes) == 1 else 6 if len(entries) <= 6 else 4
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
