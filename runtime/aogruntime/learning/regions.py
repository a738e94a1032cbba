"""Which regions of an object say most: those in which its examples agree on something."""

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats
from aogruntime.features.gradients import EDGES
from aogruntime.learning.alignment import usual_aspect
from aogruntime.learning.congealing import blocks_for, looks
from aogruntime.learning.scenes import Example, Scene, Scenes

Region = tuple[float, float, float]
"""A square's centre and width, in the frame of an example."""

_MOST_EXAMPLES = 300
_SIDE = 16


class Agreement:
    """For each block of the object, the squared length of the examples' mean, less what chance would give."""

    def __init__(self, scenes: Scenes, examples: list[tuple[Scene, Example]]) -> None:
        self.aspect = usual_aspect([example for _, example in examples])
        cols, rows = blocks_for(self.aspect, _SIDE)
        chosen = examples[:: len(examples) // _MOST_EXAMPLES + 1]
        views = np.concatenate([looks(scenes.picture(s), e.pose[None], (cols, rows)) for s, e in chosen])[:, :EDGES]
        views -= views.mean(axis=(0, 2, 3), keepdims=True)  # What holds everywhere cannot tell places apart.
        self.blocks: Floats = (views.mean(axis=0) ** 2 - views.var(axis=0) / len(views)).sum(axis=0).clip(0)
        self.x, self.y = ((np.arange(count) + 0.5 - count / 2) / cols for count in (cols, rows))

    def _share(self, region: Region) -> Floats:
        """How much of each block lies in the region."""
        x, y, width = region
        across, down = (((width / 2 - np.abs(at)) * len(self.x) + 0.5).clip(0, 1) for at in (self.x - x, self.y - y))
        return np.outer(down, across)

    def within(self, region: Region) -> float:
        return float((self.blocks * self._share(region)).sum())

    def take(self, region: Region) -> None:
        self.blocks *= 1 - self._share(region)

    def best(self, width: float) -> Region:
        spots = (
            [at for at in axis.tolist() if abs(at) <= half - 0.4 * width] or [0.0]
            for axis, half in ((self.x, 0.5), (self.y, self.aspect / 2))
        )
        xs, ys = spots
        return max(((x, y, width) for x in xs for y in ys), key=self.within)


def informative_region(
    scenes: Scenes, examples: list[tuple[Scene, Example]], width: float, taken: list[Region]
) -> Region:
    """The best region of this width that the `taken` ones leave."""
    agreement = Agreement(scenes, examples)
    for region in taken:
        agreement.take(region)
    return agreement.best(width)


def regions_of_parts(examples: list[Example]) -> list[Region]:
    """Where the examples' parts lie on average."""
    regions = []
    for slot in dict.fromkeys(slot for example in examples for slot in example.parts):
        inner = [poses.relative(each.pose, each.parts[slot].pose) for each in examples if slot in each.parts]
        x, y, width = np.mean(inner, axis=0)[:3].tolist()
        regions.append((x, y, width))
    return regions
