"""A study's pictures, in three splits, with each node's examples as training would find them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.errors import LabelError
from aogruntime.labels import LabelSet
from aogruntime.learning.scenes import Example, Scene, Scenes, gather_scenes
from aogruntime.learning.trainer import Trainer, notes_on
from aogruntime.plan import Plan
from aogruntime.plan.training import Calibrate, FitAlpha, FitBindings, FitPatch, Locate, Weigh
from aogruntime.record import Record
from aogruntime.study.material import Split
from aogruntime.workers import Workers

_ATTEMPTS = 3


@frozen
class Data:
    complete: Sequence[LabelSet]
    partial: Sequence[LabelSet]
    background: Path | None
    test: Sequence[LabelSet]
    partial_test: Sequence[LabelSet]

    def describe(self) -> Iterator[str]:
        roles = "training", "partial", "test", "partial test"
        for role, sets in zip(roles, (self.complete, self.partial, self.test, self.partial_test), strict=True):
            yield from (f"{name_of(labels)} ({role}, {len(labels.images)} pictures)" for labels in sets)
        if self.background:
            yield f"{self.background.resolve().name} (background)"


@frozen(eq=False)
class Gathered:
    complete: list[LabelSet]
    partial: list[LabelSet]
    """With `complete`, what the model trains on. Given few pictures, training would itself hold none back."""
    scenes: Scenes
    splits: dict[Split, list[int]]
    notes: list[str]


def name_of(labels: LabelSet) -> str:
    """Reports are passed around: no more of the path."""
    return "/".join(labels.path.resolve().parts[-2:])


def gather(plan: Plan, data: Data, seed: int, workers: Workers, progress: Callable[[str, float], None]) -> Gathered:
    seen = gather_scenes(data.complete, data.partial, data.background, np.random.default_rng(seed)).all
    test = gather_scenes(data.test, data.partial_test, None, np.random.default_rng(seed)).all
    if not any(scene.complete for scene in test):
        raise LabelError("a study needs test pictures in which every object is labelled")
    if both := {scene.image.path.resolve() for scene in seen} & {scene.image.path.resolve() for scene in test}:
        raise LabelError(f"{min(both)} is both a training and a test picture; a study needs them apart")

    def reduced(labels: LabelSet | None) -> LabelSet:
        kept = tuple(scene.image for scene in seen if scene.source is labels and not scene.held_back)
        known = {name: number for each in (*data.complete, *data.partial) for name, number in each.category_ids.items()}
        return attrs.evolve(labels, images=kept) if labels else LabelSet(data.background or Path(), kept, known, {})

    given = [*data.complete, *([None] if data.background else [])]
    sources = {id(labels): reduced(labels) for labels in (*given, *data.partial)}
    complete, partial = ([sources[id(labels)] for labels in sets] for sets in (given, data.partial))
    held_back = [attrs.evolve(scene, source=sources[id(scene.source)]) for scene in seen if scene.held_back]

    def annotated(members: list[Scene], attempt: int) -> list[Scene]:
        scenes = Scenes(members)
        Trainer(_examples_only(plan, scenes), scenes, Record(seed + attempt, ()), workers, progress).run()
        return members

    # Latent poses are learned from every scene at hand. So the training scenes get theirs alone, as in the model's own
    # training, and the others get theirs in a second run, which must come to the same conventions.
    training = annotated(gather_scenes(complete, partial, None, np.random.default_rng(seed)).all, 0)
    for attempt in range(_ATTEMPTS):
        fresh = (Scene(each.image, each.source, each.complete, fold=0) for each in (*held_back, *test))
        together = annotated([*map(_with_cases_named, training), *fresh], attempt)
        if not (unsettled := _disagreements(training, together)):
            break
    others, notes = together[len(training) :], notes_on([*data.complete, *data.partial, *data.test, *data.partial_test])
    for node in unsettled:
        notes.append(
            f"The latent poses of `{node}` come out differently with the test pictures. Label them to study it."
        )
        for scene in others:
            scene.examples.pop(node, None)
    numbers = np.split(np.arange(len(together)), np.cumsum([len(training), len(held_back)]))
    splits = {split: each.tolist() for split, each in zip(Split, numbers, strict=True)}
    return Gathered(complete, partial, Scenes([*training, *others]), splits, notes)


def _examples_only(plan: Plan, scenes: Scenes) -> Plan:
    fitting = FitAlpha | Locate | Calibrate | FitBindings | FitPatch | Weigh
    steps = plan.training
    # Without a fully labelled picture, training needs its detectors to find the background.
    needed = () if any(scene.complete for scene in scenes) else (FitAlpha,)
    return attrs.evolve(plan, training=tuple(s for s in steps if isinstance(s, needed) or not isinstance(s, fitting)))


def _with_cases_named(scene: Scene) -> Scene:
    """A fresh copy whose labels name the cases that they were given, so that further examples follow suit."""
    named = {id(each): dict(each.attributes) for each in scene.image.annotations}
    for node, examples in scene.examples.items():
        for example in examples:
            if example.case and example.annotation:
                named[id(example.annotation)][f"case of {node}"] = example.case
    annotations = tuple(attrs.evolve(each, attributes=named[id(each)]) for each in scene.image.annotations)
    return Scene(attrs.evolve(scene.image, annotations=annotations), scene.source, scene.complete, scene.fold)


def _disagreements(first: list[Scene], second: list[Scene]) -> list[str]:
    """The nodes of which most examples lie elsewhere, or the other way round, in the second run."""

    def is_among(example: Example, others: list[Example]) -> bool:
        x, y, _, angle, hand = poses.relative(example.pose, poses.stack([other.pose for other in others])).T
        return bool(((np.hypot(x, y) < 0.3) & (np.abs(angle) < 0.5) & (hand > 0)).any())

    votes: dict[str, list[bool]] = {}
    for one, other in zip(first, second, strict=False):
        for node, examples in one.examples.items():
            votes.setdefault(node, []).extend(is_among(each, other.examples[node][:20]) for each in examples[:3])
    return [node for node, agreed in votes.items() if 2 * sum(agreed) < len(agreed)]
