"""A study's folder: its results, its report, and the page of the human study. Each page is one whole file."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path

import jinja2

from aogruntime.files import replacing
from aogruntime.study import charts, human
from aogruntime.study.design import NEGATIVES_PER_POSITIVE
from aogruntime.study.findings import findings, grouped
from aogruntime.study.information import RESAMPLES
from aogruntime.study.results import Experiment, Measurement, Results, Setting

RESULTS, REPORT, HUMAN, MODEL = "results.json", "report.html", "human.html", "model.aogm"
_MOST_SAMPLE_ROWS = 10


def save(results: Results, folder: Path) -> None:
    _write(folder / RESULTS, json.dumps(results.to_dict(), allow_nan=False))


def draw(results: Results, folder: Path, answers: Sequence[human.Answers] = (), with_charts: bool = False) -> None:
    people = list(human.measure(results, answers))
    drawn = charts.draw_all(results, people)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    report = templates.get_template(REPORT).render(
        results=results,
        findings=grouped(findings(results), lambda finding: finding.question),
        charts={name: base64.b64encode(svg.encode()).decode() for name, svg in drawn.items()},
        people=people,
        persons=len(answers),
        samples=lambda experiment: _samples(results, experiment),
        describe=describe,
        ratio=NEGATIVES_PER_POSITIVE,
        resamples=RESAMPLES,
    )
    _write(folder / REPORT, report)
    _write(folder / HUMAN, templates.get_template(HUMAN).render(grammar=results.grammar, plan=human.plan_page(results)))
    for name, svg in drawn.items() if with_charts else ():
        _write(folder / "charts" / f"{name}.svg", svg)


def describe(setting: Setting) -> str:
    given = (".".join if setting.process == "gamma" else " + ".join)(setting.given)
    details = given, setting.kind or "", setting.condition.removeprefix("clear")
    mixed = f"{setting.mixed:.0%} mixed" if setting.experiment == "mixing" else ""
    return ", ".join(filter(None, (f"{setting.process} of {setting.node}", f"{setting.size} px", *details, mixed)))


def _samples(results: Results, experiment: Experiment) -> list[Measurement]:
    """Rows of patches: each node, subset and condition at its largest size and, if there is room, at its smallest."""
    shown = (m for m in results.of(experiment) if m.patches and m.setting.kind in (None, results.design.kinds[0]))
    groups = grouped(shown, lambda m: (m.setting.node, m.setting.given, m.setting.condition)).values()
    both = 2 * len(groups) <= _MOST_SAMPLE_ROWS
    rows = [each for group in groups for each in ([group[0]] if both and len(group) > 1 else []) + group[-1:]]
    return rows[:: -(-len(rows) // _MOST_SAMPLE_ROWS) or 1]


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))
