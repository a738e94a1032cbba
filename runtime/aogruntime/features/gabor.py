"""The active basis model's channels: saturated Gabor energy (eq. 31), and its maximum over small perturbations."""

import functools

import numpy as np
from attrs import frozen

from aogruntime.arrays import Bytes, Floats, Ints
from aogruntime.kernels import kernel

SATURATION = 6.0
_WAVELENGTH = 4.4
_ENERGY_FLOOR = 25.0  # Squared gray levels. It keeps noise in flat regions from counting as edges.


@frozen
class Gabor:
    """Values of 0 to 255 stand for h(r) of 0 to SATURATION."""

    orientations: int
    size: int
    """The filters' side in pixels, odd."""
    pooled: bool = True
    """Each element may shift along its normal and turn by one step."""

    cell = 1

    @property
    def shift(self) -> int:
        return max(1, round(3 * self.size / 17))

    @property
    def margin(self) -> int:
        return self.size // 2 + self.size + self.shift

    @property
    def work(self) -> float:
        return 12.0 * self.orientations

    def filters(self) -> Floats:
        """(orientations, 2, size, size): cosine and sine pairs, of zero mean and unit norm."""
        return _filters(self.orientations, self.size)

    def moves(self) -> Ints:
        """(orientations, moves, 3): the orientation, row offset and column offset of each perturbation."""
        turned, step, turn = np.meshgrid(
            np.arange(self.orientations), np.arange(-self.shift, self.shift + 1), (-1, 0, 1), indexing="ij"
        )
        normal = turned * np.pi / self.orientations
        moves = (turned + turn) % self.orientations, np.rint(step * np.sin(normal)), np.rint(step * np.cos(normal))
        return np.stack(moves, axis=-1).astype(np.int64).reshape(self.orientations, -1, 3)

    def __call__(self, image: Bytes) -> Bytes:
        import cv2  # Slow to import, and only this kind of alpha needs it to parse.

        pixels = image.astype(np.float32) - 128
        energy = np.stack([sum(cv2.filter2D(pixels, -1, each) ** 2 for each in pair) for pair in self.filters()])
        local = cv2.blur(energy.mean(axis=0), (2 * self.size + 1,) * 2)
        unused = self.margin - self.shift
        energy = energy[:, unused:-unused, unused:-unused]
        energy /= SATURATION * (local[unused:-unused, unused:-unused] + _ENERGY_FLOOR)
        responses = (255 * np.tanh(energy) + 0.5).astype(np.uint8)
        inner = slice(self.shift, -self.shift)
        return self.pool(responses) if self.pooled else np.ascontiguousarray(responses[:, inner, inner])

    def pool(self, responses: Bytes) -> Bytes:
        """The best perturbation of each element. The result is smaller by `shift` on every side."""
        _, rows, cols = responses.shape
        pooled = np.zeros((self.orientations, rows - 2 * self.shift, cols - 2 * self.shift), np.uint8)
        _pool(responses, self.moves(), self.shift, pooled)
        return pooled


@functools.cache
def _filters(orientations: int, size: int) -> Floats:
    y, x = np.mgrid[:size, :size] - size // 2
    normal = (np.arange(orientations) * np.pi / orientations)[:, None, None]
    across, along = x * np.cos(normal) + y * np.sin(normal), y * np.cos(normal) - x * np.sin(normal)
    envelope = np.exp(-(4 * across**2 + along**2) / (2 * (size / 3.4) ** 2))
    phase = 2 * np.pi * across / _WAVELENGTH
    pairs = np.stack([envelope * np.cos(phase), envelope * np.sin(phase)], axis=1)
    pairs -= envelope[:, None] * (
        pairs.sum(axis=(2, 3), keepdims=True) / envelope.sum(axis=(1, 2)).reshape(-1, 1, 1, 1)
    )
    normalised: Floats = (pairs / np.linalg.norm(pairs, axis=(2, 3), keepdims=True)).astype(np.float32)
    return normalised


@kernel
def _pool(responses: Bytes, moves: Ints, shift: int, pooled: Bytes) -> None:
    for o in range(len(pooled)):
        for y in range(pooled.shape[1]):
            best = pooled[o, y]
            for k in range(moves.shape[1]):
                moved = responses[moves[o, k, 0], y + shift + moves[o, k, 1], shift + moves[o, k, 2] :]
                for x in range(len(best)):
                    best[x] = max(best[x], moved[x])
