"""Keeping a picture's objects inside it, and apart."""

import numpy as np

from aogruntime import poses
from aogruntime.arrays import Floats

BORDER = 8.0
_TRIES = 200


class Room:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = np.array(size, float)
        self.taken: Floats = np.empty((0, 4))
        """Boxes, each with its border."""

    def claim(self, points: Floats, random: np.random.Generator) -> Floats | None:
        """The shift that brings the (n, 2) points to a free place, if there is one."""
        low, extent = points.min(axis=0) - BORDER, np.ptp(points, axis=0) + 2 * BORDER
        corners = random.random((_TRIES, 2)) * np.maximum(self.size - extent, 0)
        boxes = np.hstack([corners, np.broadcast_to(extent, corners.shape)])
        free = boxes[~poses.shared_area(boxes[:, None], self.taken).any(axis=1)]
        self.taken = np.vstack([self.taken, free[:1]])
        return free[0, :2] - low if len(free) else None

    def give_back(self) -> None:
        """Undo the last claim."""
        self.taken = self.taken[:-1]
