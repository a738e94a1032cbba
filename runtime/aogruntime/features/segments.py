"""Segments: pieces of edge, joined across breaks, and with the two sides of a thin bar made one."""

import math

import numpy as np

from aogruntime.arrays import Floats, Ints
from aogruntime.features.edges import CONTRAST, POINTS, POLARITY, RESIDUAL, edge_pieces
from aogruntime.features.sampling import Picture
from aogruntime.kernels import kernel
from aogruntime.planar import Shapes, segments
from aogruntime.planar.grid import Grid

_SHORTEST_PIECE = 6.0
_FAINTEST = 1.5  # Gray levels for each pixel. A reduced picture has less noise, and takes a third of this.
_USUAL_GAP, _USUAL_GAP_SHARE = 14.0, 0.1  # In pixels, and of the two pieces' length. A break must be under both.
_STATED_GAP_SHARE = 0.8
_OFF_EDGE, _OFF_BAR = 0.9, 1.3  # How far a piece's end may lie from the joined line.
_FAR_ASIDE = 8.0
_BOW = 0.004  # Long lines may bow by this share of their length, as lenses and paper make them.
_SMALLEST_SIDE = 380  # No further copy is reduced below this.
_SHORTEST_REDUCED = 16.0


def find_segments(
    picture: Picture, min_length: float, max_gap: float | None = None
) -> tuple[Shapes, dict[str, Floats]]:
    """The segments, and the measures from which their confidence is learned.

    If only long ones are wanted, a reduced picture shows them sooner, and fainter ones. In a large picture long edges
    are soft and ragged, so further reduced copies add those that the finer ones broke up.
    """
    side = min(picture.width, picture.height)
    first = int(math.log2(max(min(min_length / _SHORTEST_REDUCED, side / 8), 1)))
    lines, measures = _in_octave(picture, first, min_length, max_gap)
    for octave in range(first + 1, int(math.log2(max(side / _SMALLEST_SIDE, 1))) + first + 1):
        more, more_measures = _in_octave(picture, octave, max(_SHORTEST_REDUCED * 2**octave, min_length), max_gap)
        coarse, fine = Grid(lines, picture.width, picture.height).all_near(more, np.full(len(more), 2.0**octave))
        off = np.abs([segments.in_frames(more[coarse], lines[fine, end]).imag for end in (0, 1)]).max(axis=0, initial=0)
        same = (off < 1.5 * 2**octave) & (measures["length"][fine] > 0.9 * more_measures["length"][coarse])
        new = np.setdiff1d(np.arange(len(more)), coarse[same])
        lines = np.vstack([lines, more[new]])
        measures = {name: np.concatenate([values, more_measures[name][new]]) for name, values in measures.items()}
    return lines, measures


def _in_octave(
    picture: Picture, octave: int, min_length: float, max_gap: float | None
) -> tuple[Shapes, dict[str, Floats]]:
    gray, scale = picture.octave(octave), 2**octave
    gap, share = (max(max_gap / scale, 1), _STATED_GAP_SHARE) if max_gap else (_USUAL_GAP, _USUAL_GAP_SHARE)
    shortest = min(min_length / scale, _SHORTEST_PIECE * (1.5 if octave else 1))
    pieces = edge_pieces(gray, shortest, _FAINTEST / (3 if octave else 1))
    pieces = pieces[np.argsort(-pieces[:, POINTS], kind="stable")]
    lines, points = np.ascontiguousarray(pieces[:, :4]).view(complex), pieces[:, POINTS]
    sums = np.column_stack([points, points[:, None] * pieces[:, [CONTRAST, RESIDUAL, POLARITY]]])
    group, reach = np.arange(len(lines)), np.minimum(2 * share * segments.lengths(lines) + 2 * _OFF_BAR, gap)
    for first, second in Grid(lines.copy(), *gray.shape[::-1]).near(lines.copy(), reach):
        _join(first, second, group, lines, sums, gap, share)
    lengths = segments.lengths(lines)
    kept = (group == np.arange(len(group))) & (lengths * scale >= min_length)
    (points, contrast, residual, polarity), lengths = sums[kept].T, lengths[kept]
    return lines[kept] * scale, {
        "length": lengths * scale,
        "contrast": contrast / points,
        "fill": points / lengths,
        "residual": residual / points,
        "one-sidedness": np.abs(polarity) / points,
    }


@kernel
def _join(first: Ints, second: Ints, group: Ints, lines: Shapes, sums: Floats, gap: float, gap_share: float) -> None:
    """Union-find over pairs of pieces. A group's root holds its line, and its sums of points, contrast, residual and
    polarity."""
    for pair in range(len(first)):
        a, b = first[pair], second[pair]
        while group[a] != a:
            a = group[a]
        while group[b] != b:
            b = group[b]
        u, v = lines[a, 1] - lines[a, 0], lines[b, 1] - lines[b, 0]
        turn = v * u.conjugate()
        if a == b or abs(turn.imag) > 0.2 * abs(turn.real):
            continue
        longer, shorter = (a, b) if sums[a, 0] > sums[b, 0] else (b, a)
        side = (lines[shorter, 0] - lines[longer, 0]) * (lines[longer, 1] - lines[longer, 0]).conjugate()
        if side.imag**2 > _FAR_ASIDE**2 * max(u.real**2 + u.imag**2, v.real**2 + v.imag**2):
            continue  # Most pairs end here, before the dearer fit.
        way = 1.0 if turn.real > 0 else -1.0
        share = sums[b, 0] / (sums[a, 0] + sums[b, 0])
        middle_a, middle_b = (lines[a, 0] + lines[a, 1]) * 0.5, (lines[b, 0] + lines[b, 1]) * 0.5
        middle, apart = middle_a + (middle_b - middle_a) * share, middle_b - middle_a
        spread = (u * u * (1 - share) + v * v * share) * (1 / 12) + apart * apart * (share * (1 - share))
        angle = math.atan2(spread.imag, spread.real) / 2  # The principal axis of both pieces' points.
        axis = complex(math.cos(angle), math.sin(angle))
        axis *= 1.0 if (axis * u.conjugate()).real > 0 else -1.0
        p, q = (lines[a, 0] - middle) * axis.conjugate(), (lines[a, 1] - middle) * axis.conjugate()
        r, s = (lines[b, 0] - middle) * axis.conjugate(), (lines[b, 1] - middle) * axis.conjugate()
        low, high = min(p.real, r.real, s.real), max(q.real, r.real, s.real)
        covered = q.real - p.real + abs(s.real - r.real)
        polarity = sums[a, 3] + way * sums[b, 3]
        two_sided = abs(polarity) < 0.999 * (sums[a, 0] + sums[b, 0])
        off = max(abs(p.imag), abs(q.imag), abs(r.imag), abs(s.imag))
        if high - low - covered > min(gap_share * covered + 2, gap):
            continue
        # A short piece lies near any line through it, so across a wide gap it must also point the same way.
        if high - low - covered > _USUAL_GAP_SHARE * covered + 2 and abs(turn.imag) > 0.06 * abs(turn.real):
            continue
        if off <= (_OFF_BAR if two_sided else _OFF_EDGE) + _BOW * (high - low):
            lines[a, 0], lines[a, 1], group[b] = middle + axis * low, middle + axis * high, a
            for column in range(3):
                sums[a, column] += sums[b, column]
            sums[a, 3] = polarity
