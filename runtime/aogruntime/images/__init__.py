"""Reading pictures. Training and parsing both see an image as 8-bit gray, the way up that a viewer shows it."""

import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from aogruntime.arrays import Array, Bytes
from aogruntime.errors import ImageError
from aogruntime.files import find_files

ImageSource = str | os.PathLike[str] | Array | Image.Image
SUFFIXES = frozenset(
    {".bmp", ".gif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
MAX_PIXELS = 80_000_000


def find_images(folder: Path) -> list[Path]:
    return find_files(folder, SUFFIXES)


def load_gray(source: ImageSource) -> Bytes:
    if isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype == np.uint8:
        _check_size(source.shape[1], source.shape[0], "the image array")
        return source
    return np.asarray(load(source, "L"))


def load(source: ImageSource, mode: str) -> Image.Image:
    """The picture in Pillow's `mode`. An array is gray, RGB or RGBA, with channels last."""
    if isinstance(source, np.ndarray):
        return _flatten(_from_array(source, "the image array")).convert(mode)
    if isinstance(source, Image.Image):
        return _as_shown(source, "the image").convert(mode)
    if not isinstance(source, str | os.PathLike):
        raise ImageError(f"an image is a path, a numpy array or a Pillow image, not {type(source).__name__}")
    try:
        # Given a path, Pillow maps an uncompressed TIFF into memory and scrambles it if it is turned.
        with Path(source).open("rb") as file, Image.open(file) as image:
            return _as_shown(image, os.fspath(source)).convert(mode)
    except UnidentifiedImageError:
        raise ImageError(f"{source}: not an image in a known format") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ImageError(f"{source}: {getattr(error, 'strerror', None) or error}") from None


def _as_shown(image: Image.Image, name: str) -> Image.Image:
    _check_size(image.width, image.height, name)
    upright = ImageOps.exif_transpose(image)
    return _from_array(np.asarray(upright), name) if upright.mode[0] in "IF" else _flatten(upright)


def _check_size(width: int, height: int, name: str) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise ImageError(f"{name}: {width} x {height} pixels; a picture must have from 1 to {MAX_PIXELS:,}")


def _flatten(image: Image.Image) -> Image.Image:
    """Transparent pixels hold any colour, so they are shown on white."""
    if not image.has_transparency_data:
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))


def _from_array(values: Array, name: str) -> Image.Image:
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if values.dtype.kind not in "buif" or not (values.ndim == 2 or (values.ndim == 3 and values.shape[2] <= 4)):
        raise ImageError(
            f"{name} must hold numbers in the shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {values.dtype} in {values.shape}"
        )
    _check_size(values.shape[1], values.shape[0], name)
    if values.dtype != np.uint8:
        low, high = float(values.min()), float(values.max())
        if not np.isfinite(low + high):
            raise ImageError(f"{name} holds NaN or infinite values")
        low = min(low, 0)
        scaled = (values.astype(np.float32) - low) * (255 / _white(high - low, values.dtype.kind == "f"))
        values = np.rint(np.minimum(scaled, 255)).astype(np.uint8)
    return Image.fromarray(np.ascontiguousarray(values))


def _white(highest: float, fractional: bool) -> float:
    """The top of the smallest usual range that holds the values: cameras store 10 or 12 bits in 16."""
    if highest <= (1.5 if fractional else 1):  # Resampling overshoots 1.0 a little.
        return 1
    return next((2**bits - 1 for bits in (8, 10, 12, 14, 16) if highest < 2**bits), highest)
