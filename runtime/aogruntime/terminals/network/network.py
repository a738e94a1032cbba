"""A trained network: how sure it is that a patch shows its node, and where exactly."""

import functools
import math

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Array, Bytes, Floats, Ints
from aogruntime.features.sampling import Picture, sampling_work
from aogruntime.poses import Poses
from aogruntime.terminals.network import layers

MOVE_UNITS = np.array([0.1, 0.1, 0.15, 0.3])
"""What an answer of 1 stands for, in x, y, log width and angle."""
_LONGEST_MOVE = 3.0
_VIEW = 4 / 3  # Of the window, since a proposal may be off.
_LEAST_SIDE = 16
_HEAVIEST = 1000.0  # With weights below this, no sum can overflow.


def view_of(window: tuple[int, int]) -> tuple[int, int]:
    """The width and height of the patches that a network for this window sees."""
    width, height = (max(4 * round(side * _VIEW / 4), _LEAST_SIDE) for side in window)
    return width, height


@frozen(eq=False)
class Network:
    window: tuple[int, int]
    weights: Array
    """float32, flat, as `layers.layout_for` lays them out."""
    symmetric: bool
    """Its node looks the same in a mirror."""

    def __attrs_post_init__(self) -> None:
        if not all(0 < side <= 512 for side in self.window):
            raise ValueError("the network's window has no sensible size")
        if (self.weights.shape, self.weights.dtype) != ((layers.weight_count(self.layout),), np.dtype(np.float32)):
            raise ValueError("the network's weights do not fit its window")
        if np.abs(self.weights).max() > _HEAVIEST:
            raise ValueError("a weight of the network is too large")

    @functools.cached_property
    def layout(self) -> Ints:
        return layers.layout_for(*view_of(self.window))

    @property
    def work(self) -> float:
        """The nanoseconds that one look usually takes."""
        return 0.015 * layers.products(self.layout) + sampling_work(turned=True) * math.prod(view_of(self.window))

    def look(self, picture: Picture, at: Poses) -> tuple[Poses, Floats]:
        """Where the node is if it is near each pose, and the score for that."""
        answers = self.answers(picture.sample(at / (1, 1, self.window[0], 1, 1), *view_of(self.window)))
        moves = answers[:, 1:].clip(-_LONGEST_MOVE, _LONGEST_MOVE) * MOVE_UNITS
        return poses.compose(at, poses.make(moves[:, 0], moves[:, 1], np.exp(moves[:, 2]), moves[:, 3])), answers[:, 0]

    def answers(self, strip: Bytes) -> Floats:
        """(patches, 5): the score, and the move in `MOVE_UNITS`."""
        return layers.answers(self.layout, self.weights, strip)[:, :5].astype(float)

    def raised(self, offset: float) -> "Network":
        """The network whose scores are so much higher."""
        weights = self.weights.copy()
        layers.filters_of(self.layout[-1], weights)[-1, 0] += offset
        return Network(self.window, weights, self.symmetric)
