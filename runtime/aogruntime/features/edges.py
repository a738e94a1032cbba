"""Straight pieces of edge: from a strong edge point, walk both ways along the line fitted so far."""

import math

import numpy as np

from aogruntime.arrays import Array, Bytes, Floats
from aogruntime.kernels import kernel

START_X, START_Y, END_X, END_Y, POINTS, CONTRAST, POLARITY, RESIDUAL = range(8)

_FREE, _TRIED = 1, 2  # An edge point that led nowhere may still join a line, but starts no other.
_UNIT = 128  # Of the gradient filter: a slope of one gray level for each pixel.
_STRONG = 10 * _UNIT  # Such edges claim their points first.
_OFF_LINE = 0.7  # Pixels.
_OFF_ANGLE = 0.5  # Its tangent.
_FADE = 0.25  # An edge ends where it falls to this share of its mean strength.
_LONGEST_MISS = 2


def edge_pieces(gray: Bytes, min_length: float, min_slope: float) -> Floats:
    """(n, 8), with the columns named above. Polarity is 1 if the right side, going from start to end, is brighter."""
    found, weakest = [], np.int16(min_slope * _UNIT)
    for steep in (False, True):  # Steep lines are the shallow lines of the transposed picture.
        view = np.ascontiguousarray(gray.T if steep else gray)
        across, along, free = (np.zeros(view.shape, kind) for kind in (np.int16, np.int16, np.uint8))
        if min(view.shape) > 6:
            _gradients(view, weakest, across, along, free)
        pieces = np.empty((view.size // int(2 * min_length) + 1, 8))
        pieces = pieces[: _walk_all(across, along, free, min_length, weakest, pieces)]
        if steep:
            pieces[:, :4], pieces[:, POLARITY] = pieces[:, [START_Y, START_X, END_Y, END_X]], -pieces[:, POLARITY]
        found.append(pieces)
    return np.vstack(found)


@kernel
def _gradients(gray: Bytes, weakest: np.int16, across: Array, along: Array, free: Bytes) -> None:
    """Smoothed derivatives down and along the rows. `free` marks where the first peaks from row to row."""
    height, width = gray.shape
    smooth, slope = np.empty(width, np.int16), np.empty(width, np.int16)
    for y in range(2, height - 2):
        a, b, c, d, e = gray[y - 2], gray[y - 1], gray[y], gray[y + 1], gray[y + 2]
        for x in range(width):
            smooth[x] = np.int16(a[x]) + 4 * np.int16(b[x]) + 6 * np.int16(c[x]) + 4 * np.int16(d[x]) + np.int16(e[x])
        for x in range(width):
            slope[x] = np.int16(e[x]) - np.int16(a[x]) + 2 * (np.int16(d[x]) - np.int16(b[x]))
        for x in range(width - 4):
            across[y, x + 2] = slope[x] + 4 * slope[x + 1] + 6 * slope[x + 2] + 4 * slope[x + 3] + slope[x + 4]
        for x in range(width - 4):
            along[y, x + 2] = smooth[x + 4] - smooth[x] + 2 * (smooth[x + 3] - smooth[x + 1])
    for y in range(2, height - 2):
        above, here, below, sideways, peaks = across[y - 1], across[y], across[y + 1], along[y], free[y]
        for x in range(width):
            top = (here[x] >= weakest) & (here[x] > above[x]) & (here[x] >= below[x])
            bottom = (here[x] <= -weakest) & (here[x] < above[x]) & (here[x] <= below[x])
            peaks[x] = (top | bottom) & (abs(sideways[x]) <= 2 * abs(here[x]))


@kernel
def _peak(across: Array, y: int, x: int) -> float:
    above, here, below = float(across[y - 1, x]), float(across[y, x]), float(across[y + 1, x])
    return y + 0.5 * (above - below) / (above - 2 * here + below)


@kernel
def _fit(n: int, sx: float, sy: float, sxx: float, sxy: float) -> tuple[float, float]:
    spread = 1 / (n * sxx - sx * sx)
    return (sy * sxx - sx * sxy) * spread, (n * sxy - sx * sy) * spread


@kernel
def _walk_all(across: Array, along: Array, free: Bytes, min_length: float, weakest: np.int16, pieces: Floats) -> int:
    height, width = free.shape
    count, taken = 0, np.empty((width, 2), np.int64)
    for level in (_STRONG, 3 * int(weakest) // 2):
        for seed_y in range(2, height - 2):
            for seed_x in range(3, width - 3, 4):
                strength = abs(across[seed_y, seed_x]) * (free[seed_y, seed_x] == _FREE)
                if strength < level or count == len(pieces) or abs(along[seed_y, seed_x]) > 1.2 * strength:
                    continue
                sign, origin = (1 if across[seed_y, seed_x] > 0 else -1), _peak(across, seed_y, seed_x)
                slope = -along[seed_y, seed_x] / across[seed_y, seed_x]
                # Sums for the line's fit, about the seed. Its gradient counts as two more points on that line.
                n, sx, sy, sxx, sxy, syy, total, lift = 1, 0.0, 0.0, 4.0, 4 * slope, 4 * slope**2, float(strength), 0.0
                taken[0, 0], taken[0, 1], first, last = seed_y, seed_x, 0, 0
                for way in (1, -1):
                    t, missed = 0, 0
                    while missed <= _LONGEST_MISS:
                        t, missed = t + way, missed + 1
                        x, expected = seed_x + t, origin + lift + slope * t
                        if not (2 <= x < width - 2 and 2 <= expected < height - 3):
                            break
                        y = int(expected)
                        y += 1 - ((free[y, x] > 0) & (sign * across[y, x] > 0))
                        value = sign * across[y, x]
                        if not free[y, x] or value * n < _FADE * total:
                            continue
                        place, sideways = _peak(across, y, x), -sign * along[y, x]
                        off_angle = abs(sideways - slope * value) > _OFF_ANGLE * (value + sideways * slope)
                        if off_angle | (abs(place - expected) > _OFF_LINE):
                            continue
                        taken[n, 0], taken[n, 1], rise, missed = y, x, place - origin, 0
                        n, sx, sy, total = n + 1, sx + t, sy + rise, total + value
                        sxx, sxy, syy = sxx + t * t, sxy + t * rise, syy + rise * rise
                        first, last = min(first, t), max(last, t)
                        if n < 8 or n % 4 == 0:  # A long line's fit hardly moves, and the next step must wait for it.
                            lift, slope = _fit(n, sx, sy, sxx, sxy)
                lift, slope = _fit(n, sx, sy, sxx, sxy)
                stretch = math.sqrt(1 + slope * slope)
                failed = n * stretch < min_length or abs(slope) > 1.01
                for k in range(n):
                    free[taken[k, 0], taken[k, 1]] = _TRIED if failed else 0
                if failed:
                    continue
                piece = pieces[count]
                piece[START_X], piece[START_Y] = seed_x + first, origin + 0.5 + lift + slope * (first - 0.5)
                piece[END_X], piece[END_Y] = seed_x + last + 1, origin + 0.5 + lift + slope * (last + 0.5)
                piece[POINTS], piece[CONTRAST], piece[POLARITY] = n * stretch, total / n * stretch / _UNIT, sign
                piece[RESIDUAL] = math.sqrt(max(syy - lift * sy - slope * sxy, 0.0) / n)
                count += 1
    return count
