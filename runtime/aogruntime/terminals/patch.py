"""`alpha patch`: boosted trees on the shape and texture of a geometric node, seen in its own frame."""

import numpy as np
from attrs import frozen

from aogruntime.arrays import Array, Bytes, Floats
from aogruntime.features.sampling import Picture
from aogruntime.kernels import kernel
from aogruntime.planar import Shapes
from aogruntime.terminals.boosted.forest import check_trees, total_scores

ACROSS, DOWN, SHADING, ZERO = range(4)
_CHUNK = 512
_F = np.float32


@frozen(eq=False)
class Patch:
    side: int
    """Cells along each side."""
    forks: Array
    leaves: Array
    prototypes: Array
    """(n, corners, 2): typical outlines about their own middle, or typical pairs of arms, for a sweep to try."""
    offset: float = 0.0

    def __attrs_post_init__(self) -> None:
        if not 4 <= self.side <= 64 or self.prototypes.ndim != 3 or self.prototypes.shape[2] != 2:
            raise ValueError("the patch's arrays do not fit together")
        check_trees(self.forks, self.leaves, (ZERO + 1) * self.side**2)

    def score(self, picture: Picture, frames: Shapes) -> Floats:
        chunks = (frames[first : first + _CHUNK] for first in range(0, len(frames), _CHUNK))
        scores = (total_scores(self.forks, self.leaves, windows(picture, chunk, self.side)) for chunk in chunks)
        return np.concatenate([np.empty(0), *scores]) + self.offset


def windows(picture: Picture, frames: Shapes, side: int) -> Bytes:
    """(n, 4, side, side): the channels inside each four-cornered frame, normalised by its own contrast."""
    channels = np.zeros((len(frames), ZERO + 1, side * side), np.uint8)
    _fill_channels(picture.rectify(frames, side).reshape(len(frames), side * side), side, channels)
    return channels.reshape(len(frames), ZERO + 1, side, side)


@kernel
def _fill_channels(views: Bytes, side: int, channels: Bytes) -> None:
    """Rows are read as one run, so a cell on the left or right border sees the opposite border as its neighbour."""
    cells = views.shape[1]
    inner = cells - 2 * side - 2
    pixels, across, down = np.empty(cells, np.float32), np.empty(inner, np.float32), np.empty(inner, np.float32)
    above, here, below = pixels, pixels[side:], pixels[2 * side :]
    for i in range(len(views)):
        mean, spread = _F(0), _F(0)
        for k in range(cells):
            pixels[k] = views[i, k]
            mean += pixels[k] / _F(cells)
        for k in range(cells):
            spread += abs(pixels[k] - mean) / _F(cells)
        gain = _F(1) / (spread + _F(3))
        for k in range(inner):
            across[k] = abs(above[k + 2] - above[k + 1] + here[k + 2] - here[k + 1] + below[k + 2] - below[k + 1])
        for k in range(inner):
            down[k] = abs(below[k] - here[k] + below[k + 1] - here[k + 1] + below[k + 2] - here[k + 2])
        for channel, steps in ((ACROSS, across), (DOWN, down)):
            out = channels[i, channel, side + 1 :]
            for k in range(inner):
                out[k] = np.int32(min(_F(80) * np.sqrt(steps[k] * gain), _F(255)))
        for k in range(cells):
            channels[i, SHADING, k] = np.int32(min(max(_F(128) + _F(45) * (pixels[k] - mean) * gain, _F(0)), _F(255)))
