"""Small views around given poses, upright and at a detector's own scale."""

import numpy as np
from attrs import frozen

from aogruntime import poses
from aogruntime.arrays import Bytes
from aogruntime.features import Features
from aogruntime.features.sampling import Picture
from aogruntime.poses import Poses


@frozen
class Patches:
    """How to cut a window (width, height in pixels), with `reach` cells to spare on every side.

    Patches lie side by side in one strip, so that the filters' loops are long enough to vectorise.
    """

    features: Features
    window: tuple[int, int]
    reach: int = 0

    @property
    def size(self) -> tuple[int, int]:
        border = 2 * (self.features.margin + self.reach * self.features.cell)
        return self.window[0] + border, self.window[1] + border

    @property
    def pitch(self) -> int:
        """Cells from one patch to the next in the strip's channels."""
        return self.size[0] // self.features.cell

    def cut(self, picture: Picture, at: Poses) -> Bytes:
        frames = at.copy()
        frames[:, poses.WIDTH] /= self.window[0]
        return picture.sample(frames, *self.size)

    def windows(self, strip: Bytes) -> Bytes:
        """(patches, channels, rows, columns): the channels of each patch's central window."""
        cols, rows = (side // self.features.cell for side in self.window)
        channels = self.features(strip)[:, self.reach : self.reach + rows, self.reach :]
        every = np.lib.stride_tricks.sliding_window_view(channels, cols, axis=2)
        return np.ascontiguousarray(every[:, :, :: self.pitch].transpose(2, 0, 1, 3))
