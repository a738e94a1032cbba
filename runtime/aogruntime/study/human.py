"""The human study (sec. 5.2): which patches people are shown, and what their answers come to."""

import hashlib
import json
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cattrs
from attrs import frozen

from aogruntime.errors import AogError
from aogruntime.study.findings import grouped
from aogruntime.study.information import at_rates
from aogruntime.study.results import Measurement, Results, Setting

GLIMPSE = 150
"""Milliseconds for which an alpha trial is shown."""
_LONGEST_GLIMPSE = 200
_DEMONSTRATED = 2  # The first positives of each block only teach what the node looks like.


@frozen
class Trial:
    block: int
    """The number of a measurement in the results."""
    patch: int
    answer: bool
    response_ms: float
    shown_ms: float


@frozen
class Answers:
    study: str
    trials: tuple[Trial, ...]


@frozen
class HumanMeasurement:
    """All people's answers on the patches of one of the machine's measurements."""

    setting: Setting
    trials: int
    hit_rate: float
    false_alarm_rate: float
    normalised: float
    median_response_ms: float


def identity(results: Results) -> str:
    """Answers fit only the patches that they were given on."""
    pictures = "".join(f"{number}{each.patches and each.patches.png}" for number, each in blocks(results).items())
    return hashlib.sha256(pictures.encode()).hexdigest()[:16]


def blocks(results: Results) -> dict[int, Measurement]:
    """One for each node, process and size, with the false positives of the first kind of detector."""
    return {
        number: each
        for number, each in enumerate(results.measurements)
        if each.setting.experiment in ("alpha", "beta", "gamma", "figures")
        and each.setting.kind in (None, results.design.kinds[0])
        and each.setting.condition == "clear"
        and each.patches
        and each.patches.positives > _DEMONSTRATED
    }


def plan_page(results: Results) -> dict[str, Any]:
    """What the page needs. A section asks one question, of patches of all sizes in random order."""

    def heading(pair: tuple[int, Measurement]) -> tuple[str, str, str]:
        setting = pair[1].setting
        if setting.process == "gamma":
            return setting.process, ".".join(setting.given), f"{setting.given[0]} with its {setting.given[1]}, or not?"
        return setting.process, setting.node, f"{'Partly masked ' * bool(setting.given)}{setting.node}, or not?"

    sections = [
        {
            "title": f"{process} of {name}",
            "question": question,
            "glimpse": GLIMPSE if process == "alpha" else None,
            "blocks": [{"number": number, **cattrs.unstructure(each.patches)} for number, each in members],
        }
        for (process, name, question), members in grouped(blocks(results).items(), heading).items()
    ]
    return {"study": identity(results), "demonstrated": _DEMONSTRATED, "sections": sections}


def read_answers(path: Path, results: Results) -> Answers:
    try:
        answers = cattrs.structure(json.loads(path.read_bytes()), Answers)
    except (ValueError, TypeError, RecursionError, cattrs.BaseValidationError):
        raise AogError(f"{path}: not answers from the page of a human study") from None
    if answers.study != identity(results):
        raise AogError(f"{path}: these answers were given on the patches of another study")
    known = blocks(results)
    for number, trial in enumerate(answers.trials):
        patches = known[trial.block].patches if trial.block in known else None
        if not patches or not 0 <= trial.patch < patches.positives + patches.negatives:
            raise AogError(f"{path}: trials[{number}] names a patch that the study does not have")
    return answers


def measure(results: Results, people: Sequence[Answers]) -> Iterator[HumanMeasurement]:
    """As in the paper, people are taken to reject the negatives that the machine rejected with ease.

    An alpha trial that a slow screen showed for too long does not count.
    """
    known = blocks(results)
    for number, trials in sorted(grouped((t for each in people for t in each.trials), lambda t: t.block).items()):
        setting, patches = known[number].setting, known[number].patches
        assert patches
        trials = [trial for trial in trials if setting.process != "alpha" or trial.shown_ms < _LONGEST_GLIMPSE]
        on, off = ([t.answer for t in trials if (t.patch < patches.positives) == true] for true in (True, False))
        if on and off:
            rates = statistics.fmean(on), statistics.fmean(off) * patches.stand_for
            response = statistics.median(trial.response_ms for trial in trials)
            yield HumanMeasurement(setting, len(trials), *rates, float(at_rates(*rates)[1]), response)
