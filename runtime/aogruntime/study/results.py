"""All that a study found. `results.json` holds it, and the pages are drawn from that alone."""

import json
from pathlib import Path
from typing import Any, Literal

import cattrs
import numpy as np
from attrs import Factory, frozen

from aogruntime.arrays import Floats
from aogruntime.errors import AogError
from aogruntime.study.design import Design
from aogruntime.study.information import interval

FORMAT_VERSION = 1
FALSE_ALARMS = np.geomspace(0.001, 1, 31)
"""For each labelled object: where ROC curves are sampled."""

Experiment = Literal["alpha", "beta", "gamma", "conditions", "mixing", "figures"]


@frozen
class Estimate:
    value: float
    interval: tuple[float, float]
    resampled: tuple[float, ...]

    @staticmethod
    def of(value: float, resampled: Floats) -> "Estimate":
        low, high = interval(resampled)
        return Estimate(round(value, 4), (round(low, 4), round(high, 4)), tuple(np.round(resampled, 3).tolist()))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate.of(self.value - other.value, np.subtract(self.resampled, other.resampled))


def mean(estimates: list[Estimate]) -> Estimate:
    resampled = np.mean([each.resampled for each in estimates], axis=0)
    return Estimate.of(float(np.mean([each.value for each in estimates])), resampled)


@frozen
class Setting:
    """What one measurement isolates."""

    experiment: Experiment
    node: str
    process: str
    """alpha, beta, gamma, or all."""
    size: int
    kind: str | None = None
    """Of the detector, if it is not the model's."""
    given: tuple[str, ...] = ()
    """For beta the slots that are left in view, and for gamma the parent and the node's slot in it."""
    condition: str = "clear"
    mixed: float = 0.0
    """The share of training examples that are too small to recognise."""


@frozen
class Patches:
    """Test patches side by side in one PNG, as base 64: first positives at random, then negatives."""

    png: str
    width: int
    height: int
    positives: int
    negatives: int
    """False positives at random or, if there are too few of those, the best-scoring negatives."""
    stand_for: float
    """The share of all negatives that these are a sample of."""


@frozen
class Measurement:
    setting: Setting
    threshold: float | None
    """None if no held-back positive had a score."""
    hits: int
    misses: int
    false_alarms: int
    rejections: int
    raw: float
    """In bits, with the negatives weighted as for `normalised`."""
    normalised: Estimate
    patches: Patches | None


@frozen
class Curve:
    """Whole parses of the test pictures, for one category."""

    category: str
    test: str
    processes: str
    weights: Literal["fitted", "plain"]
    objects: int
    recall_by_false_alarms: tuple[float, ...]
    precision_by_recall: tuple[float, ...]
    mean_recall: Estimate
    """The mean of `recall_by_false_alarms`: the area under the ROC curve."""
    average_precision: Estimate


@frozen
class Frequency:
    node: str
    count: int
    """Its examples or, for a primitive, the cells that show it."""
    per_thousand_cells: float


@frozen
class Results:
    grammar: str
    seed: int
    design: Design
    data: tuple[str, ...]
    parts: dict[str, tuple[str, ...]]
    """The nodes of each node's parts."""
    finds: tuple[str, ...]
    measurements: tuple[Measurement, ...] = ()
    curves: tuple[Curve, ...] = ()
    frequencies: tuple[Frequency, ...] = ()
    notes: tuple[str, ...] = ()
    seconds: dict[str, tuple[float, float]] = Factory(dict)
    """Wall and processor time of each stage."""
    format_version: int = FORMAT_VERSION

    def of(self, experiment: Experiment) -> list[Measurement]:
        return [each for each in self.measurements if each.setting.experiment == experiment]

    def to_dict(self) -> dict[str, Any]:
        return cattrs.unstructure(self)

    @staticmethod
    def load(path: Path) -> "Results":
        try:
            document = json.loads(path.read_bytes())
            if document["format_version"] != FORMAT_VERSION:
                raise AogError(f"{path}: these results are in another version's format; run the study again")
            return cattrs.structure(document, Results)
        except (ValueError, KeyError, TypeError, RecursionError, cattrs.BaseValidationError):
            raise AogError(f"{path}: not the results of `aog study`") from None
