"""The terminals of geometric nodes."""

import zlib

import numpy as np

from aogruntime import poses
from aogruntime.features.segments import find_segments
from aogruntime.inference.geometric.figures import FigureTable, mixed
from aogruntime.inference.geometric.joining import Limits
from aogruntime.inference.geometric.measuring import Tracing
from aogruntime.plan.inference import Flats, Segments
from aogruntime.plan.measures import LINE, OUTLINE
from aogruntime.planar import polygons
from aogruntime.scorers import Curve, Scorer

SEGMENTS_PER_MEGAPIXEL = 4000
FLATS_PER_MEGAPIXEL = 20_000
_ROUGHEST_FLAT = 6.0  # The deviation of its gray levels.

_LENGTHS, _CONTRASTS = np.geomspace(4, 512, 8), np.geomspace(1, 32, 6)
_UNLEARNED_SEGMENTS = Scorer(
    curves={"length": Curve(_LENGTHS, np.log(_LENGTHS / 12)), "contrast": Curve(_CONTRASTS, np.log(_CONTRASTS / 3) / 2)}
)
_UNLEARNED_FLATS = Scorer(curves={"roughness": Curve(np.array([0, _ROUGHEST_FLAT]), np.array([2.0, 0.0]))})


def _identities(node: str, count: int) -> np.ndarray:
    return mixed(np.arange(count) + (zlib.crc32(node.encode()) << 30))


def segments(step: Segments, tracing: Tracing, scorer: Scorer | None, limits: Limits) -> FigureTable:
    lines, measures = find_segments(tracing.picture, step.min_length, step.max_gap)
    scorer = scorer or _UNLEARNED_SEGMENTS
    table = FigureTable(step.node, _identities(step.node, len(lines)), {LINE: lines}, measures).score(scorer)
    table = Limits(2, limits.floors).cut(table, tracing, Limits().rows(tracing, SEGMENTS_PER_MEGAPIXEL), scorer.floor)
    tracing.segments.append(table.values[LINE])
    both_ways = table[np.arange(2 * len(table)) // 2]
    both_ways.values[LINE][1::2] = table.values[LINE][:, ::-1]
    return both_ways


def flats(step: Flats, tracing: Tracing, scorer: Scorer | None) -> FigureTable:
    """Squares that overlap by half, made of four blocks each."""
    gray, half = tracing.picture.gray, step.size // 2
    rows, cols = gray.shape[0] // half, gray.shape[1] // half
    blocks = gray[: rows * half, : cols * half].reshape(rows, half, cols, half)
    sums = np.stack(
        [blocks.sum(axis=(1, 3), dtype=np.int64), np.einsum("ijkl,ijkl->ik", blocks, blocks, dtype=np.int64)]
    )
    mean, square = (sums[:, :-1, :-1] + sums[:, 1:, :-1] + sums[:, :-1, 1:] + sums[:, 1:, 1:]) / (2 * half) ** 2
    roughness = np.sqrt(np.maximum(square - mean**2, 0))
    row, col = np.nonzero(roughness <= _ROUGHEST_FLAT)
    outlines = polygons.from_boxes(poses.boxes(poses.make((col + 1) * half, (row + 1) * half, 2 * half), 1.0))
    measures = {"roughness": roughness[row, col], "gray": mean[row, col]}
    table = FigureTable(step.node, _identities(step.node, len(row)), {OUTLINE: outlines}, measures)
    return table.score(scorer or _UNLEARNED_FLATS).best(Limits().rows(tracing, FLATS_PER_MEGAPIXEL))
