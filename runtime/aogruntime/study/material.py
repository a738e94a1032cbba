"""The study's pictures, and the places in them that a measurement looks at."""

import zlib
from collections.abc import Callable, Sequence
from enum import StrEnum

import attrs
import numpy as np
from attrs import Factory, frozen

from aogruntime import poses
from aogruntime.arrays import Mask
from aogruntime.features.pyramid import mostly_inside
from aogruntime.learning import mining
from aogruntime.learning.samples import Sites
from aogruntime.learning.scenes import Example, Scenes
from aogruntime.learning.variation import jitter
from aogruntime.model import Model
from aogruntime.poses import WIDTH, Poses
from aogruntime.study.design import Design
from aogruntime.study.information import Bootstrap

_ENOUGH = 20
_SHARP = 0.85  # An example serves for sizes up to its own over this.
_CELL = 1 / 14  # Examples are jittered by half of this, in sides.


class Split(StrEnum):
    TRAIN = "training"
    HELD_BACK = "held-back"
    TEST = "test"


Found = list[tuple[int, Example]]
"""Examples, each with the number of its scene."""


class UnmeasurableError(Exception):
    """The data has nothing for this measurement. The study says so, and goes on."""


@frozen(eq=False)
class Material:
    model: Model
    design: Design
    seed: int
    scenes: Scenes
    splits: dict[Split, list[int]]
    bootstrap: Bootstrap
    """Over the test scenes, which come last."""

    def random(self, *purpose: object) -> np.random.Generator:
        """A stream of its own, so that neither threads nor other measurements change a result."""
        return np.random.default_rng([self.seed, zlib.crc32(repr(purpose).encode())])

    def subject(self, node: str) -> "Subject":
        """A rigid node's examples, at their best: unoccluded, and with keypoints as their parts' examples have."""
        aspect, scenes = self.model.parameters.aspects[node], self.scenes.all

        def inside(index: int, example: Example) -> bool:
            return bool(mostly_inside(self.scenes.picture(scenes[index]), example.pose[None], aspect, 0.1)[0])

        def is_background(index: int, at: Poses) -> Mask:
            return mining.is_background(scenes[index], node, at, aspect)

        examples = {
            split: [(index, example) for index in indices for example in scenes[index].examples.get(node, ())]
            for split, indices in self.splits.items()
        }
        backdrops = {split: [k for k in indices if scenes[k].complete] for split, indices in self.splits.items()}
        # Partial labels are the last resort: a place drawn at random seldom hits an unlabelled object.
        backdrops = {split: indices or self.splits[split] for split, indices in backdrops.items()}
        subject = Subject(self, node, aspect, examples, backdrops, is_background)
        return (
            subject.preferring(lambda _, e: bool(e.keypoints))
            .preferring(lambda _, e: not e.occluded)
            .preferring(inside)
        )


@frozen(eq=False)
class Specimens:
    """Places on and off a node, in random order."""

    sites: Sites
    true: Mask
    models: list[Example]
    """Each positive's example. A negative borrows one, so that it is masked as positives are."""
    frames: Poses
    """Each model's pose, jittered as its site is. Masks would otherwise lie more exactly in the negatives."""
    examples: int


@frozen(eq=False)
class Subject:
    """One node, and where it is and is not."""

    material: Material
    node: str
    aspect: float
    examples: dict[Split, Found]
    backdrops: dict[Split, list[int]]
    is_background: Callable[[int, Poses], Mask]
    least_width: float = np.inf
    """Negatives are as wide as the examples, or narrower down to this."""
    lookalikes: dict[Split, Found] = Factory(dict)
    """Other nodes' examples. Up to half of the negatives lie on these."""

    def preferring(self, wanted: Callable[[int, Example], bool]) -> "Subject":
        """In each split, only the wanted examples, if there are enough of them."""
        chosen = {}
        for split, found in self.examples.items():
            kept = [pair for pair in found if wanted(*pair)]
            chosen[split] = kept if len(kept) >= min(_ENOUGH, len(found) / 2) else found
        return attrs.evolve(self, examples=chosen)

    def sharp_at(self, sizes: Sequence[int]) -> "tuple[Subject, list[int]]":
        """The sizes that the test examples have the pixels for, and the examples that have them for all of those."""
        sides = np.array([example.pose[WIDTH] for _, example in self.examples[Split.TEST]]) * self.aspect**0.5
        usable = [size for size in sorted(set(sizes)) if (sides >= _SHARP * size).sum() >= min(_ENOUGH, len(sides) / 2)]
        usable = usable or [min(sizes)]
        least = _SHARP * usable[-1] / self.aspect**0.5
        return attrs.evolve(self.preferring(lambda _, e: bool(e.pose[WIDTH] >= least)), least_width=least), usable

    def specimens(self, split: Split, positives: int, negatives: int) -> Specimens:
        """A test example is used once at the most. Others are repeated, each time jittered afresh."""
        random, found = self.material.random(self.node, split), self.examples[split]
        if not found:
            raise UnmeasurableError(f"No {split} picture shows `{self.node}`.")
        order = random.permutation(len(found))
        drawn = [found[k] for k in (order[:positives] if split is Split.TEST else np.resize(order, positives))]
        on = _sites(drawn)
        off, borrowed = self._negatives(split, negatives, random)
        sites, models = Sites.join([on, off]), [example for _, example in drawn] + borrowed
        shuffled = random.permutation(len(sites))
        sites, models = sites[shuffled], [models[k] for k in shuffled]
        moves = jitter(poses.make(np.zeros(len(sites)), 0), _CELL * min(self.aspect, 1) ** 0.5, 0, random)
        frames = poses.compose(poses.stack([model.pose for model in models]), moves)
        moved = Sites(sites.scenes, poses.compose(sites.poses, moves))
        return Specimens(moved, shuffled < len(on), models, frames, min(len(found), positives))

    def _negatives(self, split: Split, count: int, random: np.random.Generator) -> tuple[Sites, list[Example]]:
        if not (backdrops := self.backdrops[split]):
            raise UnmeasurableError(f"No {split} picture gives negatives for `{self.node}`.")
        pictures = (self.material.scenes.picture(self.material.scenes.all[index]) for index in backdrops)
        sizes, tries = np.array([(picture.width, picture.height) for picture in pictures], float), 4 * count
        chosen = random.choice(len(sizes), tries, p=sizes.prod(axis=1) / sizes.prod(axis=1).sum())
        models = [self.examples[split][k][1] for k in random.integers(len(self.examples[split]), size=tries)]
        at, where = poses.stack([model.pose for model in models]), np.array(backdrops)[chosen]
        at[:, WIDTH] = np.maximum(
            at[:, WIDTH] * random.uniform(0.4, 1, tries), np.minimum(at[:, WIDTH], self.least_width)
        )
        at[:, WIDTH] *= np.minimum((sizes[chosen] / poses.boxes(at, self.aspect)[:, 2:]).min(axis=1), 1)
        extent = poses.boxes(at, self.aspect)[:, 2:]
        at[:, :2] = extent / 2 + random.random((tries, 2)) * (sizes[chosen] - extent)
        allowed = set(backdrops)
        if others := [pair for pair in self.lookalikes.get(split, ()) if pair[0] in allowed]:
            beside = _sites([others[k] for k in random.permutation(len(others))[: tries // 2]])
            where[: 2 * len(beside) : 2], at[: 2 * len(beside) : 2, :2] = beside.scenes, beside.poses[:, :2]
        clear, order = np.zeros(tries, bool), np.argsort(where, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(where[order])) + 1):
            clear[rows] = self.is_background(int(where[rows[0]]), at[rows])
        if not len(kept := np.flatnonzero(clear)[:count]):
            raise UnmeasurableError(f"The {split} pictures have no room for negatives of `{self.node}`.")
        return Sites(where, at)[kept], [models[k] for k in kept]


def _sites(found: Found) -> Sites:
    return Sites(np.array([index for index, _ in found], int), poses.stack([example.pose for _, example in found]))
