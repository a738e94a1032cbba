"""Parsing training images with detectors that have not seen them, for `Calibrate` to learn from."""

import functools
from collections import defaultdict

import attrs
import numpy as np

from aogruntime.errors import LabelError
from aogruntime.inference.executor import Executor
from aogruntime.inference.sizes import smallest_object
from aogruntime.inference.tables import Parses
from aogruntime.labels import LabelSet
from aogruntime.learning.boxes import misses
from aogruntime.learning.calibration import HeldBack
from aogruntime.learning.scenes import Scene, Scenes, box_of
from aogruntime.learning.variation import covered
from aogruntime.parameters import Detector, Parameters
from aogruntime.plan import Plan
from aogruntime.plan.inference import Compete, needed
from aogruntime.plan.training import Calibrate
from aogruntime.poses import WIDTH
from aogruntime.terminals import FOLDS, Advance
from aogruntime.workers import SERIAL, Workers

_PARTIAL_IMAGES = 100
_MASKED_OBJECTS = 150
_MASKS = 4  # For each picture, if they are few and small.
_MASKED_MEGAPIXELS = 2.5
_LARGE = 50  # Pixels.
_ENOUGH_OBJECTS = 150  # Further folds are not parsed.


class Trials:
    def __init__(
        self, plan: Plan, parameters: Parameters, unseen: dict[str, dict[int, Detector]], scenes: Scenes, seed: int
    ) -> None:
        self.parameters, self.scenes, self.seed = parameters, scenes, seed
        self.folds = [fold for fold in range(FOLDS) if all(fold in copies for copies in unseen.values())]
        self._steps = needed(tuple(step for step in plan.inference if not isinstance(step, Compete)))
        self._unseen = unseen

    def _executor(self, scene: Scene, nodes: tuple[str, ...]) -> Executor:
        parameters = attrs.evolve(self.parameters, detectors={n: each[scene.fold] for n, each in self._unseen.items()})
        least = min((e.pose[WIDTH] / 2 for node in nodes for e in scene.examples.get(node, ())), default=0.0)
        # A partial scene counts only for its objects, so the dear small sizes can be left out.
        skips = len(self.folds) > 1 and not scene.complete and least > smallest_object(self._steps, parameters)
        return Executor(self._steps, parameters, least if skips else None)

    def run(self, step: Calibrate, workers: Workers, advance: Advance) -> list[dict[str, HeldBack]]:
        scenes = self._chosen(step)
        scenes += self._masked(scenes, step.nodes)

        def parse(scene: Scene) -> dict[str, HeldBack]:
            tables = self._executor(scene, step.nodes).candidates(self.scenes.picture(scene), SERIAL, scene.supplied)[0]
            return {node: self._judged(scene, table) for node, table in tables.items()}

        found = []
        for result in workers.stream(parse, scenes):
            found.append(result)
            advance(len(found) / len(scenes))
        return found

    def _judged(self, scene: Scene, table: Parses) -> HeldBack:
        judged = HeldBack.of(scene, table, self.parameters.aspects[table.node])
        if scene.alter or scene.source is not self._convention(table.node):
            return judged
        examples = scene.examples.get(table.node, [])
        return attrs.evolve(judged, misses=list(misses(table, judged.examples, examples, self.parameters)))

    def _convention(self, node: str) -> LabelSet | None:
        """The set whose boxes are to be matched: the first that has the node."""
        return next(scene.source for scene in self.scenes if scene.examples.get(node))

    def _chosen(self, step: Calibrate) -> list[Scene]:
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
        for number, scene in reversed(list(enumerate(scenes * (_MASKS if len(self.folds) > 1 else 1)))):
            large = {n: [e for e in scene.examples.get(n, ()) if e.has_parts and e.pose[WIDTH] > _LARGE] for n in nodes}
            boxes = [box_of(example) for group in large.values() for example in group]
            if boxes and min(room, area) > 0 and not scene.supplied:
                alter = functools.partial(covered, boxes=np.array(boxes), seed=self.seed + number)
                masked.append(attrs.evolve(scene, complete=False, alter=alter, examples=defaultdict(list, large)))
                room, area = room - len(boxes), area - scene.megapixels
        return masked
