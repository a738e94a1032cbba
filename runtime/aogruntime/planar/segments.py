"""Measures between segments, row by row."""

import math

import numpy as np

from aogruntime.arrays import Floats
from aogruntime.kernels import nan_safe_kernel as kernel
from aogruntime.planar import Points, Shapes


@kernel
def _length(vector: complex) -> float:
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)


@kernel
def _in_frame(start: complex, end: complex, point: complex) -> complex:
    """The point as so many pixels along the segment, plus i times so many to its right."""
    return (point - start) * (end - start).conjugate() * (1 / _length(end - start))


@kernel
def _to_segment(start: complex, end: complex, point: complex) -> float:
    vector, to_point = end - start, point - start
    share = (to_point * vector.conjugate()).real / max(vector.real**2 + vector.imag**2, 1e-18)
    return _length(to_point - vector * min(max(share, 0.0), 1.0))


@kernel
def lengths(a: Shapes) -> Floats:
    out = np.empty(len(a))
    for i in range(len(a)):
        out[i] = _length(a[i, 1] - a[i, 0])
    return out


@kernel
def distances(a: Shapes, b: Shapes) -> Floats:
    """The nearest approach. Either may be points."""
    out = np.empty(len(a))
    for i in range(len(a)):
        p, q, r, s = a[i, 0], a[i, -1], b[i, 0], b[i, -1]
        if a.shape[1] == 1 or b.shape[1] == 1:
            out[i] = _to_segment(r, s, p) if a.shape[1] == 1 else _to_segment(p, q, r)
            continue
        u, v = (q - p).conjugate(), (s - r).conjugate()
        if ((r - p) * u).imag * ((s - p) * u).imag < 0 and ((p - r) * v).imag * ((q - r) * v).imag < 0:
            out[i] = 0
        else:
            out[i] = min(_to_segment(p, q, r), _to_segment(p, q, s), _to_segment(r, s, p), _to_segment(r, s, q))
    return out


@kernel
def in_frames(a: Shapes, points: Points) -> Points:
    out = np.empty(len(a), np.complex128)
    for i in range(len(a)):
        out[i] = _in_frame(a[i, 0], a[i, 1], points[i])
    return out


@kernel
def crossings(a: Shapes, b: Shapes) -> Points:
    out = np.empty(len(a), np.complex128)
    for i in range(len(a)):
        u, v = a[i, 1] - a[i, 0], (b[i, 1] - b[i, 0]).conjugate()
        share = ((b[i, 0] - a[i, 0]) * v).imag / (u * v).imag
        out[i] = a[i, 0] + u * (share if abs(share) < 1e6 else np.nan)
    return out


@kernel
def gaps(a: Shapes, b: Shapes) -> Floats:
    """From a's line to b, in the middle of the stretch where b is beside a, or else at b's nearer end."""
    out = np.empty(len(a))
    for i in range(len(a)):
        r, s = _in_frame(a[i, 0], a[i, 1], b[i, 0]), _in_frame(a[i, 0], a[i, 1], b[i, 1])
        middle = (max(min(r.real, s.real), 0.0) + min(max(r.real, s.real), _length(a[i, 1] - a[i, 0]))) / 2
        share = min(max((middle - r.real) / (s.real - r.real), 0.0), 1.0) if s.real != r.real else 0.5
        out[i] = abs(r.imag + share * (s.imag - r.imag))
    return out


@kernel
def overlaps(a: Shapes, b: Shapes) -> Floats:
    """The stretch of a that b is beside, over the shorter one's length."""
    out = np.empty(len(a))
    for i in range(len(a)):
        r, s = _in_frame(a[i, 0], a[i, 1], b[i, 0]).real, _in_frame(a[i, 0], a[i, 1], b[i, 1]).real
        length = _length(a[i, 1] - a[i, 0])
        out[i] = max(min(max(r, s), length) - max(min(r, s), 0.0), 0.0) / min(length, _length(b[i, 1] - b[i, 0]))
    return out


@kernel
def _products(a: Shapes, b: Shapes) -> Floats:
    out = np.empty((2, len(a)))
    for i in range(len(a)):
        product = (b[i, 1] - b[i, 0]) * (a[i, 1] - a[i, 0]).conjugate()
        out[0, i], out[1, i] = product.imag, product.real
    return out


def turns(a: Shapes, b: Shapes) -> Floats:
    """Degrees clockwise from a's direction to b's."""
    return np.arctan2(*_products(a, b)) * (180 / np.pi)


@kernel
def rays(points: Points, a: Shapes, distance: Floats) -> Shapes:
    out = np.empty((len(a), 2), np.complex128)
    for i in range(len(a)):
        vector = a[i, 1] - a[i, 0]
        out[i, 0], out[i, 1] = points[i], points[i] + vector * (distance[i] / _length(vector))
    return out
