"""Running a piece of a model's plan at given places, in the stead of what would have proposed them."""

import numpy as np

from aogruntime.inference.executor import Executor
from aogruntime.inference.tables import Parses, Proposals
from aogruntime.model import Model
from aogruntime.plan import inference as ops
from aogruntime.plan.inference import InferenceStep, Ref
from aogruntime.study.isolating import Sheet
from aogruntime.workers import SERIAL


def upstream(steps: tuple[InferenceStep, ...], wanted: Ref, given: Ref | None = None) -> tuple[InferenceStep, ...]:
    """The steps that make `wanted`, if `given` is at hand."""
    reader = ops.Pursue(origin="", out=Ref(""), node="", table=wanted)
    others = (step for step in steps if step.out != given and not isinstance(step, ops.Pursue | ops.Compete))
    return ops.needed((*others, reader))[:-1]


class Replay:
    """Verifies each place of a sheet, from the table `start` to the table `end`."""

    def __init__(self, model: Model, steps: tuple[InferenceStep, ...], start: Ref, end: Ref, hand: int = 1) -> None:
        self._start, self._end, self._hand = start, end, hand
        self._executor = Executor(upstream(steps, end, start), model.parameters)

    def __call__(self, sheet: Sheet) -> Parses:
        places = Proposals.of(sheet.at * (1, 1, 1, 1, self._hand), np.zeros(len(sheet.at)))
        return self._executor.run(sheet.picture, SERIAL, {self._start: places})[self._end]
