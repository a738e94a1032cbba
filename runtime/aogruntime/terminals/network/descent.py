"""Stochastic gradient descent, by Adam with decoupled weight decay (Loshchilov and Hutter, 2019)."""

import math

import numpy as np

from aogruntime.arrays import Bytes, Floats, Ints
from aogruntime.kernels import kernel
from aogruntime.terminals.network import layers
from aogruntime.terminals.network.network import Network, view_of
from aogruntime.workers import Workers

BATCH = 128
_SHARES = 2  # Of a batch, worked on side by side. It is fixed, so that the number of threads changes nothing.
_RATE = 0.003
_WARM_UP = 0.04
_DECAY = 0.05
_F = np.float32


class Descent:
    def __init__(self, window: tuple[int, int], patches: int, random: np.random.Generator, workers: Workers) -> None:
        """It will be shown so many `patches` in all."""
        self.window, self.workers, self.steps, self.done = window, workers, patches // BATCH, 0
        self.layout = layers.layout_for(*view_of(window))
        self.weights = np.zeros(layers.weight_count(self.layout), np.float32)
        for layer in self.layout:
            filters = layers.filters_of(layer, self.weights)[:-1]
            filters[:] = random.normal(0, math.sqrt(2 / len(filters)), filters.shape)
        filters *= 0.1
        self._flipped, self._moments = np.zeros_like(self.weights), np.zeros((2, len(self.weights)), np.float32)
        self._gradients = np.zeros((_SHARES, len(self.weights)), np.float32)

    def network(self, symmetric: bool) -> Network:
        return Network(self.window, self.weights.copy(), symmetric)

    def step(self, patches: Bytes, wanted: Floats, trust: Floats) -> Floats:
        """Learn from (BATCH, height, width) patches. Returns the probabilities that they were given before."""

        def run(share: int) -> Floats:
            strip = np.ascontiguousarray(patches[share::_SHARES].transpose(1, 0, 2)).reshape(patches.shape[1], -1)
            right, weight = (np.ascontiguousarray(each[share::_SHARES], np.float32) for each in (wanted, trust))
            gradient = self._gradients[share]
            return layers.add_gradient(self.layout, self.weights, self._flipped, strip, right, weight, gradient)

        _flip(self.layout, self.weights, self._flipped)
        chances = np.stack(self.workers.map(run, range(_SHARES)), axis=1).ravel()
        self.done += 1
        progress = min(self.done / self.steps, 1)
        rate = _RATE * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        _update(self.weights, self._gradients, self._moments, rate * math.sqrt(1 - 0.99**self.done), rate * _DECAY)
        return chances


@kernel
def _flip(layout: Ints, weights: Floats, flipped: Floats) -> None:
    for layer in layout:
        inputs, outputs = layer[layers.TALL] * layer[layers.WIDE] * layer[layers.DEPTH], layer[layers.OUTPUTS]
        source, target = weights[layer[layers.START] :], flipped[layer[layers.START] :]
        for first in range(0, inputs, 16):
            for n in range(outputs):
                for k in range(first, first + 16):
                    target[np.uint64(n * inputs + k)] = source[np.uint64(k * outputs + n)]


@kernel
def _update(weights: Floats, gradients: Floats, moments: Floats, rate: float, decay: float) -> None:
    """It also clears the gradients. The tiny terms keep idle values from becoming denormal, which is slow."""
    means, squares = moments[0], moments[1]
    for k in range(len(weights)):
        slope = _F(1e-15)
        for share in range(_SHARES):
            slope += gradients[share, k]
            gradients[share, k] = 0
        means[k] += _F(0.1) * (slope - means[k])
        squares[k] += _F(0.01) * (slope * slope - squares[k])
        weights[k] -= _F(rate) * means[k] / (np.sqrt(squares[k]) + _F(1e-6)) + _F(decay) * weights[k]
