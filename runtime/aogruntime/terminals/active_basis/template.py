"""A sketch of Gabor elements, scored as a log-likelihood ratio."""

import numpy as np
from attrs import frozen

from aogruntime.arrays import Array, Bytes, Floats, Ints
from aogruntime.features.gabor import SATURATION, Gabor
from aogruntime.terminals import Found


@frozen(eq=False)
class ActiveBasis:
    window: tuple[int, int]
    orientations: int
    elements: Array
    """(n, 3): orientation, row and column."""
    lambdas: Array
    log_z: Array

    smooth = False

    def __attrs_post_init__(self) -> None:
        count = len(self.elements)
        if (self.elements.shape, self.lambdas.shape, self.log_z.shape) != ((count, 3), (count,), (count,)):
            raise ValueError("the template's arrays do not fit together")
        if not ((self.elements >= 0) & (self.elements < (self.orientations, *self.window[::-1]))).all():
            raise ValueError("an element lies outside its window")

    @property
    def features(self) -> Gabor:
        return filter_bank(self.window, self.orientations)

    def scan(self, channels: Bytes, threshold: float, early_rejection: bool, sparse: bool = False) -> Found:
        rows, cols = (max(side - span + 1, 0) for side, span in zip(channels.shape[1:], self.window[::-1], strict=True))
        scores = np.full((rows, cols), -self.log_z.sum(), np.float32)  # Eq. 32.
        for (orientation, y, x), weight in zip(self.elements, self._weights(), strict=True):
            scores += weight * channels[orientation, y : y + rows, x : x + cols]
        row, col = np.nonzero(scores >= threshold)
        return Found(row * channels.shape[2] + col, scores[row, col].astype(float), self.probe_work(scores.size) / 6)

    def probe_work(self, windows: int) -> float:
        return 3.0 * windows * len(self.elements)

    def turned(self, quarters: int, mirrored: bool) -> "ActiveBasis":
        raise ValueError("an active basis cannot be turned")

    def probe(self, channels: Bytes, starts: Ints, bonus: Floats) -> Floats:
        places = np.ravel_multi_index(tuple(self.elements.T), channels.shape)
        scores: Floats = (channels.ravel()[starts[..., None] + places] * self._weights()).sum(
            axis=-1
        ) - self.log_z.sum()
        return scores

    def _weights(self) -> Floats:
        return (self.lambdas * (SATURATION / 255)).astype(np.float32)


def filter_bank(window: tuple[int, int], orientations: int) -> Gabor:
    """The paper's 17 px filters, or smaller ones in a window that has no room for them."""
    return Gabor(orientations, min(max(min(window) // 4 | 1, 7), 17))
