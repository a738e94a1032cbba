"""EXIF's orientation tag: how a viewer turns the stored picture."""

import struct
from typing import Any

from PIL import ExifTags, Image

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def orientation_of(image: Image.Image) -> int:
    """From 1 to 8. As in a viewer, damaged EXIF data turns nothing. Pillow turns a TIFF itself as it decodes it."""
    try:
        # PNG's own `getexif` decodes the whole picture.
        tag: Any = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, struct.error):
        return 1
    return int(tag) if tag in _TURNS else 1


def turned(image: Image.Image, orientation: int) -> Image.Image:
    if orientation not in _TURNS:
        return image
    upright = image.transpose(_TURNS[orientation])
    upright.info = {}  # Or loading it once more would turn it again.
    return upright
