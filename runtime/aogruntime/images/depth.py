"""Values of more than eight bits, brought to eight."""

import io
import math
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from aogruntime.arrays import Array, Bytes
from aogruntime.errors import ImageError
from aogruntime.images.turns import orientation_of

_WHITES = 1, 255, 1023, 4095, 16383, 65535  # Cameras store 10, 12 or 14 bits in 16.
_OVERSHOOT = 0.3  # Of the range: resampling takes floats a little past black and white.
_STRIP = 1 << 20  # Values converted at a time.


def eight_bits(values: Array, name: str) -> Bytes:
    """Opacity has a range of its own: 12-bit colour comes with 16-bit alpha."""
    if values.dtype == np.uint8:
        return values
    result = np.empty(values.shape, np.uint8)
    has_alpha = values.ndim == 3 and values.shape[2] in (2, 4)
    for channels in (np.s_[..., :-1], np.s_[..., -1]) if has_alpha else (np.s_[...],):
        source, target = values[channels], result[channels]
        black, white = _range(source, name)
        rows = max(_STRIP // source[0].size, 1)
        for top in range(0, len(source), rows):
            scaled = (source[top : top + rows].astype(np.float64) - black) * (255 / (white - black))
            target[top : top + rows] = np.rint(scaled, out=scaled).clip(0, 255, out=scaled)
    return result


def _range(values: Array, name: str) -> tuple[float, float]:
    """Black and white: the smallest usual range that holds the values, or else their own."""
    low, high = float(values.min()), float(values.max())
    if not math.isfinite(high - low):
        raise ImageError(f"{name} holds NaN or infinite values")
    slack = _OVERSHOOT if values.dtype.kind == "f" else 0
    if low < -slack * max(high, 0):
        return low, max(high, 0)
    return 0, next((white for white in _WHITES if high <= white * (1 + slack)), high)


def tiff_tag(image: Image.Image, tag: int) -> Any:
    """Of the current page. None if it has no such tag, or is no TIFF."""
    return getattr(image, "tag_v2", {}).get(tag)


def has_deep_colour(image: Image.Image) -> bool:
    """Pillow keeps only the top eight bits of such a file, which of 12-bit values are nearly black."""
    if image.mode not in ("RGB", "RGBA") or not (tiles := getattr(image, "tile", None)):
        return False
    layout = tiles[0][3]
    if image.format == "TIFF":
        return bool(np.max(tiff_tag(image, ExifTags.Base.BitsPerSample)) == 16)
    return bool(";16" in layout if image.format == "PNG" else image.format == "PPM" and layout[-1] == 65535)


def deep_colour(image: Image.Image, file: io.BufferedIOBase) -> tuple[Array, int]:
    """The current frame as 16-bit RGB or RGBA, and the orientation that it has yet to be given."""
    import cv2

    if tiff_tag(image, ExifTags.Base.PlanarConfiguration) == 2:  # OpenCV would scramble it.
        raise ValueError("its 16-bit colours lie in separate planes; save it with interleaved pixels")
    file.seek(0)
    page = image.tell()
    read, pages = cv2.imdecodemulti(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED, None, (page, page + 1))
    if not read:
        raise ValueError("it is truncated or damaged")
    values = pages[0]
    cv2.cvtColor(values, cv2.COLOR_BGRA2RGBA if values.shape[2] == 4 else cv2.COLOR_BGR2RGB, values)
    return values, 1 if image.format == "TIFF" else orientation_of(image)  # OpenCV turns a TIFF itself.
