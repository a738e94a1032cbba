"""Beta of rigid nodes: the model binds a subset of the parts, in patches where all else is masked (eq. 19)."""

import functools
import itertools
from collections.abc import Iterator

import attrs
import numpy as np

from aogruntime.arrays import Floats
from aogruntime.inference.tables import Parses
from aogruntime.learning.congealing import blocks_for
from aogruntime.plan.inference import Bind, InferenceStep, Probe, Ref
from aogruntime.study import isolating
from aogruntime.study.direct import Task, part_boxes, with_parts
from aogruntime.study.material import Material
from aogruntime.study.measuring import Exam
from aogruntime.study.replaying import Replay
from aogruntime.study.results import Measurement, Setting

MOST_SUBSETS = 21
_NEGATIVES = 4


def bindings(material: Material) -> dict[str, Bind]:
    """For each node that has beta, a step that binds it."""
    steps = material.model.plan.inference
    return {step.node: step for step in reversed(steps) if isinstance(step, Bind) and step.min_parts is not None}


def subsets(slots: int) -> list[tuple[int, ...]]:
    """Pairs and then triples, if there are not too many."""
    pairs, triples = (itertools.islice(itertools.combinations(range(slots), k), MOST_SUBSETS + 1) for k in (2, 3))
    both = [*(chosen := list(pairs) or [(0,)]), *triples]
    return both if len(both) <= MOST_SUBSETS else chosen[:MOST_SUBSETS]


def beta_tasks(material: Material, node: str) -> Iterator[Task]:
    step = bindings(material)[node]
    subject = with_parts(material.subject(node), [slot.edge for slot in step.slots])
    subject, sizes = subject.sharp_at(material.design.beta_sizes)
    exam = Exam.of(subject, _NEGATIVES)
    for size in sizes:
        yield functools.partial(_measure, exam, step, size, "clear")
    yield functools.partial(_measure, exam, step, sizes[-1], "covered and blurred")


def _measure(exam: Exam, step: Bind, size: int, condition: str) -> list[Measurement]:
    material, measurements = exam.material, []
    shape, random = blocks_for(material.model.parameters.aspects[step.node], size), material.random(size)
    crops = [isolating.spoil_tiles(each, shape, condition, random) for each in exam.crops(shape)]
    boxes = [part_boxes(material, specimens, [slot.edge for slot in step.slots]) for specimens in exam.specimens]
    for subset in subsets(len(step.slots)):
        tiles = [isolating.mask(each, own[:, subset], keep=True) for each, own in zip(crops, boxes, strict=True)]
        replay = _binding_only(material, step, subset)
        scores = [np.concatenate([_score(replay(sheet)) for sheet in isolating.sheets(each)]) for each in tiles]
        slots = tuple(step.slots[k].edge.slot for k in subset)
        setting = Setting("beta", step.node, "beta", size, given=slots, condition=condition)
        measurements.append(exam.measure(setting, scores, tiles[-1]))
    return measurements


def _binding_only(material: Material, bind: Bind, subset: tuple[int, ...]) -> Replay:
    """The plan with the node's own alpha off, and only these slots."""
    steps = material.model.plan.inference
    own = next(step for step in steps if isinstance(step, Probe) and step.out == bind.own)
    slots = tuple(bind.slots[k] for k in subset)
    pairs = tuple(pair for pair in bind.pairs if set(pair) <= {slot.edge.slot for slot in slots})
    changed: dict[Ref, InferenceStep] = {
        own.out: attrs.evolve(own, detect=False),
        bind.out: attrs.evolve(bind, slots=slots, pairs=pairs),
    }
    steps = tuple(changed.get(step.out, step) for step in steps)
    return Replay(material.model, steps, own.at, bind.out, hand=-1 if own.mirrored else 1)


def _score(table: Parses) -> Floats:
    """The parts' log ratios and their relations'. A part that is too small for its detector adds nothing."""
    assert table.binding
    gains, known = table.binding.gains, table.binding.known
    relations = table.binding.relations.sum(axis=1) * known.all(axis=1)
    return np.where(known.any(axis=1), (gains * known).sum(axis=1) + relations, -np.inf)
