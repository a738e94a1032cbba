"""Parsing training images with detectors that have not seen them, for `Calibrate` to learn from."""

import functools
from collections import defaultdict

import attrs
import numpy as np
from attrs import frozen

from aogruntime.arrays import Floats, Ints
from aogruntime.errors import LabelError
from aogruntime.inference.executor import Executor
from aogruntime.inference.sizes import smallest_object
from aogruntime.inference.tables import Parses, Proposals
from aogruntime.labels import LabelSet
from aogruntime.learning.boxes import misses
from aogruntime.learning.calibration import HeldBack
from aogruntime.learning.scenes import Scene, Scenes, box_of
from aogruntime.learning.variation import covered
from aogruntime.parameters import ALPHA, Detector, Parameters
from aogruntime.plan import Plan
from aogruntime.plan.inference import Bind, Compete, InferenceStep, Probe, Ref, needed
from aogruntime.plan.training import Calibrate
from aogruntime.poses import WIDTH
from aogruntime.profiling import Profile
from aogruntime.terminals import FOLDS, Advance
from aogruntime.workers import SERIAL, Workers

_PARTIAL_IMAGES = 100
_MASKED_OBJECTS = 150
_MASKS = 4  # For each picture, if they are few and small.
_MASKED_MEGAPIXELS = 2.5
_LARGE = 50  # Pixels.
_ENOUGH_OBJECTS = 150  # Further folds are not parsed.


@frozen(eq=False)
class Trial:
    """One image, parsed by the unscheduled plan."""

    scene: Scene
    found: dict[str, HeldBack]
    """By `find` node."""
    proposals: dict[Ref, Proposals]
    """Of the steps that propose."""
    probes: dict[Ref, Floats]
    """(3, rows): the log ratio, whether there is one, and the node's width."""
    profile: Profile | None
    """None if some sizes were left out."""


class Trials:
    def __init__(
        self, plan: Plan, parameters: Parameters, unseen: dict[str, dict[int, Detector]], scenes: Scenes, seed: int
    ) -> None:
        """`unseen` has each node's detectors by the fold that they have not seen."""
        self.parameters, self.scenes, self.seed = parameters, scenes, seed
        self.folds = [fold for fold in range(FOLDS) if all(fold in copies for copies in unseen.values())]
        self.steps, self._unseen = _rigid(plan.inference), unseen
        self._executor = functools.cache(self._make_executor)

    def _make_executor(self, steps: tuple[InferenceStep, ...], fold: int, min_size: float | None) -> Executor:
        detectors = {node: copies[fold] for node, copies in self._unseen.items()}
        return Executor(steps, attrs.evolve(self.parameters, detectors=detectors), min_size)

    def _min_size(self, scene: Scene, nodes: tuple[str, ...]) -> float | None:
        """A partial scene counts only for its objects, so the dear small sizes can be left out."""
        least = min((e.pose[WIDTH] / 2 for node in nodes for e in scene.examples.get(node, ())), default=0.0)
        skips = len(self.folds) > 1 and not scene.complete and least > smallest_object(self.steps, self.parameters)
        return 2 ** (int(4 * np.log2(least)) / 4) if skips else None

    def run(self, scenes: list[Scene], nodes: tuple[str, ...], workers: Workers, advance: Advance) -> list[Trial]:
        """Parse these scenes, and copies of some in which objects are half hidden."""

        def parse(scene: Scene) -> Trial:
            min_size, profile = self._min_size(scene, nodes), Profile()
            executor, picture = self._executor(self.steps, scene.fold, min_size), self.scenes.picture(scene)
            values = executor.run(picture, SERIAL, None, scene.supplied, profile, keep=True)
            profile.add_picture(picture.megapixels)
            probes = {
                step.out: np.array([table.terms[:, ALPHA], table.known[:, ALPHA], table.poses[:, WIDTH]])
                for step in self.steps
                if isinstance(step, Probe) and step.detect and (table := values[step.out])
            }
            found = {node: self._judged(scene, table) for node, table in executor.candidates(values)[0].items()}
            proposals = {name: value for name, value in values.items() if isinstance(value, Proposals)}
            return Trial(scene, found, proposals, probes, None if min_size else profile)

        scenes, trials = scenes + self._masked(scenes, nodes), []
        for trial in workers.stream(parse, scenes):
            trials.append(trial)
            advance(len(trials) / len(scenes))
        return trials

    def replay(self, plan: Plan, trials: list[Trial], workers: Workers) -> list[dict[str, HeldBack]]:
        """What a scheduled plan finds in the same images. Its scans are part of those already made."""
        steps = _rigid(plan.inference)

        def parse(trial: Trial) -> dict[str, HeldBack]:
            scene, executor = trial.scene, self._executor(steps, trial.scene.fold, None)
            given = {}
            for name, scanner in executor.scanners.items():
                levels = levels_of(trial.proposals[name], scanner.detector)
                given[name] = trial.proposals[name][levels >= scanner.levels.start]
            tables = executor.candidates(executor.run(self.scenes.picture(scene), SERIAL, given, scene.supplied))[0]
            return {node: HeldBack.of(scene, table, self.parameters.aspects[node]) for node, table in tables.items()}

        return workers.map(parse, trials)

    def _judged(self, scene: Scene, table: Parses) -> HeldBack:
        judged = HeldBack.of(scene, table, self.parameters.aspects[table.node])
        if scene.alter or scene.source is not self._convention(table.node):
            return judged
        examples = scene.examples.get(table.node, [])
        return attrs.evolve(judged, misses=list(misses(table, judged.examples, examples, self.parameters)))

    def _convention(self, node: str) -> LabelSet | None:
        """The set whose boxes are to be matched: the first that has the node."""
        return next(scene.source for scene in self.scenes if scene.examples.get(node))

    def held_back(self, step: Calibrate) -> list[Scene]:
        counts = np.array(
            [np.bincount([s.fold for s, _ in self.scenes.examples(n)], minlength=FOLDS) for n in step.nodes]
        )
        for node, count in zip(step.nodes, counts, strict=True):
            if not count[self.folds].any() or np.count_nonzero(count) < 2:
                raise LabelError(f"{step.origin}: `{node}` is in too few images to hold some back for calibration")
        folds = self.folds[: int(np.searchsorted(counts.cumsum(axis=1).min(axis=0), _ENOUGH_OBJECTS)) + 1]
        usable = [scene for scene in self.scenes if scene.fold in folds]
        if len(self.folds) > 1:
            # A folder of background may be far larger than the labelled images, and says little more.
            labelled = sum(scene.megapixels for scene in usable if scene.image.annotations)
            empty = [scene for scene in usable if not scene.image.annotations]
            order = np.random.default_rng(self.seed).permutation(len(empty))
            spare = order[np.cumsum([empty[k].megapixels for k in order]) > max(labelled / 2, 3)][1:]
            dropped = {empty[k] for k in spare}
            usable = [scene for scene in usable if scene not in dropped]
        # Partial sets add objects but no false alarms, so many of them would make every object seem surer than it is.
        return [s for s in usable if s.complete] + [s for s in usable if not s.complete][:_PARTIAL_IMAGES]

    def _masked(self, scenes: list[Scene], nodes: tuple[str, ...]) -> list[Scene]:
        """Copies with the larger objects half hidden. Few real ones are, and beta would not get its due weight."""
        masked, room, area = [], _MASKED_OBJECTS, _MASKED_MEGAPIXELS if len(self.folds) > 1 else np.inf
        if not any(isinstance(step, Bind) for step in self.steps):
            return []
        if len(self.folds) > 1:  # Shuffled, or one set of large pictures would use up the area.
            scenes = [scenes[k] for k in np.random.default_rng(self.seed).permutation(len(scenes))] * _MASKS
        for number, scene in reversed(list(enumerate(scenes))):
            large = {
                n: [e for e in scene.examples.get(n, ()) if not e.occluded and e.pose[WIDTH] > _LARGE] for n in nodes
            }
            boxes = [box_of(example) for group in large.values() for example in group]
            if boxes and min(room, area) > 0 and not scene.supplied:
                alter = functools.partial(covered, boxes=np.array(boxes), seed=self.seed + number)
                masked.append(attrs.evolve(scene, complete=False, alter=alter, examples=defaultdict(list, large)))
                room, area = room - len(boxes), area - scene.megapixels
        return masked


def _rigid(steps: tuple[InferenceStep, ...]) -> tuple[InferenceStep, ...]:
    return needed(tuple(step for step in steps if not isinstance(step, Compete)))


def levels_of(hits: Proposals, detector: Detector) -> Ints:
    """The level of the pyramid in which a scan found each."""
    return np.rint(np.log2(hits.poses[:, WIDTH] / detector.terminal.window[0]) * detector.per_octave).astype(int)
