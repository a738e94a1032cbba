"""Sweep and Inspect: alpha for geometric nodes."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from aogruntime.arrays import Floats
from aogruntime.features.sampling import Picture
from aogruntime.inference.geometric.figures import FigureTable, first_of_each
from aogruntime.inference.geometric.joining import Limits
from aogruntime.inference.geometric.measuring import Tracing
from aogruntime.plan.measures import CENTRE, OUTLINE
from aogruntime.planar import Shapes, polygons
from aogruntime.terminals.patch import Patch
from aogruntime.workers import Workers

INSPECTED_PER_MEGAPIXEL = 3500
_CORNERS_PER_MEGAPIXEL = 8000
_ORIENTATIONS = 24
_SWEPT_CHUNK = 50_000
_SURROUND = 0.25  # A frame reaches this share of an outline's side beyond it.
_SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])


@frozen(eq=False)
class Candidates:
    """One process's proposals for a `find` node."""

    figures: FigureTable
    alpha: Floats
    process: str


def frames(table: FigureTable, side: int) -> Shapes:
    """(n, 4): where each row's patch lies. It holds the outline, or else `side` cells of 2 px round the centre."""
    if OUTLINE not in table.values:
        arms = table.arms()
        return table.read((CENTRE,))[:, None] + side * (arms[:, :1] * _SQUARE.real + arms[:, 1:] * _SQUARE.imag)
    quads = table.values[OUTLINE]
    if quads.shape[1] != 4:  # Its box, with the first side at the top.
        turn = np.exp(1j * np.angle(quads[:, 1:2] - quads[:, :1]))
        quads = polygons.from_boxes(polygons.bounds(quads / turn)) * turn
    u, v = 0.5 + (0.5 + _SURROUND) * _SQUARE.real, 0.5 + (0.5 + _SURROUND) * _SQUARE.imag
    return (quads[:, :, None] * [(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v]).sum(axis=1)


def scores(table: FigureTable, picture: Picture, patch: Patch, workers: Workers) -> Floats:
    shares = np.array_split(frames(table, patch.side), min(workers.threads, len(table) // 1000 + 1))
    return np.concatenate(workers.map(lambda share: patch.score(picture, share), shares))


def inspect(joined: FigureTable, tracing: Tracing, patch: Patch | None, pruned: bool, workers: Workers) -> Candidates:
    most = Limits().rows(tracing, INSPECTED_PER_MEGAPIXEL)
    table = joined.best(most) if pruned and len(joined) > most else joined
    return Candidates(table, scores(table, tracing.picture, patch, workers) if patch else np.zeros(len(table)), "beta")


def sweep(node: str, tracing: Tracing, patch: Patch, workers: Workers) -> FigureTable:
    most, kept = Limits().rows(tracing, INSPECTED_PER_MEGAPIXEL), []
    for table in guesses(node, tracing.picture, patch.prototypes @ (1, 1j)):
        table.scores = scores(table, tracing.picture, patch, workers)
        kept.append(table.best(most))
    values = {name: np.concatenate([table.values[name] for table in kept]) for name in kept[0].values}
    alpha = np.concatenate([table.scores for table in kept])
    return FigureTable(node, np.arange(len(alpha), dtype=np.uint64), values, scores=alpha).best(most)


def as_alpha(table: FigureTable) -> Candidates:
    """What a sweep or a terminal found. A segment is taken in one direction."""
    once = table[first_of_each(table.identity)]
    alpha, once.scores = once.scores, np.zeros(len(once))
    return Candidates(once, alpha, "alpha")


def guesses(
    node: str, picture: Picture, prototypes: Shapes, random: np.random.Generator | None = None
) -> Iterator[FigureTable]:
    """Typical outlines slid over the picture, or typical arms turned about each point that looks like a corner.

    They come in chunks. With `random`, each chunk is a fair sample.
    """
    for prototype in prototypes:
        if len(prototype) > 2:
            width, height = polygons.bounds(prototype[None])[0, 2:]
            x, y = np.arange(0, picture.width, max(width / 7, 2)), np.arange(0, picture.height, max(height / 7, 2))
            places, turns = (x + 1j * y[:, None]).ravel(), np.ones(1)
        else:
            places, turns = _corners(picture), np.exp(2j * np.pi * np.arange(_ORIENTATIONS) / _ORIENTATIONS)
        for some in np.array_split(
            random.permutation(places) if random else places, len(places) * len(turns) // _SWEPT_CHUNK + 1
        ):
            centres = np.repeat(some, len(turns))
            points = centres[:, None] + np.tile(turns, len(some))[:, None] * prototype
            if len(prototype) > 2:
                values = {OUTLINE: points}
            else:
                first, second = (np.column_stack([centres, ends]) for ends in points.T)
                values = {CENTRE: centres, "first": first, "second": second}
            yield FigureTable(node, np.zeros(len(centres), np.uint64), values, scores=np.zeros(len(centres)))


def _corners(picture: Picture) -> np.ndarray:
    import cv2  # Slow to import, and a sweep is rare.

    most = int(_CORNERS_PER_MEGAPIXEL * picture.megapixels) + 100
    found = cv2.goodFeaturesToTrack(picture.gray, most, qualityLevel=0.0002, minDistance=3, blockSize=5)
    return np.empty(0, complex) if found is None else (found.reshape(-1, 2) + 0.5) @ (1, 1j)
