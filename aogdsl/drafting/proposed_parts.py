"""Parts for objects that have only boxes: the regions in which the examples agree most."""

import numpy as np

from aogdsl.drafting.sketch import Members, Node, Slot
from aogruntime import poses
from aogruntime.learning.regions import Agreement
from aogruntime.learning.scenes import Scenes

_MOST_PARTS = 4
SMALLEST_PART = 12  # Pixels. A narrower part shows nothing that its parent does not.
_WORTHWHILE = 0.4  # Of what the best region says.


def propose_slots(members: Members, scenes: Scenes) -> list[Slot]:
    agreement = Agreement(scenes, members)
    width = min(0.4 * agreement.aspect**0.5, 0.9 * min(agreement.aspect, 1))
    if width * np.median([example.pose[poses.WIDTH] for _, example in members]) < SMALLEST_PART:
        return []
    regions, worth = [], []
    for _ in range(_MOST_PARTS):
        regions.append(agreement.best(width))
        worth.append(agreement.within(regions[-1]))
        agreement.take(regions[-1])
    kept = [region for k, region in enumerate(regions) if worth[k] > (_WORTHWHILE * worth[0] if k > 1 else 0)]
    names = (f"region {number}" for number in range(1, len(kept) + 1))
    slots = [Slot(name, Node(name), at=(x, y), size=(width,)) for name, (x, y, _) in zip(names, kept, strict=True)]
    return slots if len(slots) > 1 else []
