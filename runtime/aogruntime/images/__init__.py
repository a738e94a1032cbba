"""Reading pictures. Training and parsing both see an image as 8-bit gray, the way up that a viewer shows it."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from attrs import field, frozen
from PIL import ExifTags, Image, ImageChops, UnidentifiedImageError

from aogruntime.arrays import Array, Bytes
from aogruntime.errors import AogError, ImageError
from aogruntime.files import find_files
from aogruntime.images.depth import deep_colour, eight_bits, has_deep_colour, tiff_tag
from aogruntime.images.transparency import flatten
from aogruntime.images.turns import orientation_of, turned

SUFFIXES = frozenset(
    {".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
MAX_PIXELS = 80_000_000
MAX_SIDE = 100_000  # Each row costs memory of its own, however short it is.
_LIMITS = f"a picture must have from 1 to {MAX_PIXELS:,} pixels, and at most {MAX_SIDE:,} on a side"
_ARRAY = "the image array"


@frozen
class Encoded:
    """An image file in memory, for a machine that does not see the file."""

    path: Path
    content: bytes = field(repr=False)

    @staticmethod
    def read(path: Path) -> "Encoded":
        with opened(path) as (_, file):
            file.seek(0)
            return Encoded(path, file.read())


ImageSource = str | os.PathLike[str] | Array | Image.Image | Encoded


def find_images(folder: Path) -> list[Path]:
    return find_files(folder, SUFFIXES)


def load_gray(source: ImageSource) -> Bytes:
    if type(source) is np.ndarray and source.ndim == 2 and source.dtype == np.uint8:
        check_size(source.shape[1], source.shape[0], _ARRAY)
        return source
    return np.asarray(load(source, "L"))


def load(source: ImageSource, mode: str) -> Image.Image:
    """The picture as "L" or "RGB". An array is gray, RGB or RGBA, with channels last. A file gives its first frame."""
    if isinstance(source, np.ndarray):
        return flatten(_from_array(np.asarray(source), _ARRAY), mode)
    if isinstance(source, Image.Image):
        with blaming("the image"):
            return as_shown(source, mode, "the image")
    if not isinstance(source, str | os.PathLike | Encoded):
        raise ImageError(f"an image is a path, a numpy array or a Pillow image, not {type(source).__name__}")
    with opened(source) as (image, file):
        return as_shown(image, mode, _name(source), file)


@contextmanager
def opened(source: str | os.PathLike[str] | Encoded) -> Iterator[tuple[Image.Image, io.BufferedIOBase]]:
    """The image, not yet decoded, and its file. Whatever goes wrong in the block is an `ImageError` that names it."""
    name = _name(source)
    # Given a path, Pillow maps an uncompressed TIFF into memory and scrambles it if it is turned.
    with blaming(name), io.BytesIO(source.content) if isinstance(source, Encoded) else Path(source).open("rb") as raw:
        file = raw if raw.seekable() else io.BytesIO(raw.read())
        if not file.read(1):
            raise ImageError(f"{name}: the file is empty")
        with Image.open(file) as image:
            if image.format == "EPS":  # It is a program, and Pillow would have Ghostscript run it.
                raise UnidentifiedImageError
            check_size(*image.size, name)
            yield image, file


def _name(source: str | os.PathLike[str] | Encoded) -> str:
    return os.fspath(source.path if isinstance(source, Encoded) else source)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except AogError:
        raise
    except UnidentifiedImageError:
        raise ImageError(f"{name}: not an image in a known format (JPEG, PNG, TIFF, WebP, BMP, GIF, PNM)") from None
    except Image.DecompressionBombError:
        raise ImageError(f"{name}: too large; {_LIMITS}") from None
    except MemoryError:
        raise ImageError(f"{name}: there is not enough memory to read it") from None
    except Exception as error:  # On a damaged file, decoders raise errors of nearly every class.
        raise ImageError(f"{name}: {getattr(error, 'strerror', None) or f'cannot be decoded: {error}'}") from None


def as_shown(image: Image.Image, mode: str, name: str, file: io.BufferedIOBase | None = None) -> Image.Image:
    """The current frame of an open image. It is turned last, when it has the fewest bytes to move."""
    check_size(*image.size, name)
    if file and has_deep_colour(image):
        values, orientation = deep_colour(image, file)
        return turned(flatten(_from_array(values, name), mode), orientation)
    image.load()
    plain = image
    if image.mode[0] in "IF":
        plain = _from_array(np.asarray(image), name)
        if tiff_tag(image, ExifTags.Base.PhotometricInterpretation) == 0:  # White is 0. Pillow heeds it only in bytes.
            plain = ImageChops.invert(plain)
    return turned(flatten(plain, mode), orientation_of(image))


def check_size(width: int, height: int, name: str) -> None:
    if not 0 < width * height <= MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ImageError(f"{name}: {width} x {height} pixels; {_LIMITS}")


def _from_array(values: Array, name: str) -> Image.Image:
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if values.dtype.kind not in "buif" or not (values.ndim == 2 or (values.ndim == 3 and 1 < values.shape[2] <= 4)):
        raise ImageError(
            f"{name} must hold numbers in the shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {values.dtype} in {values.shape}"
        )
    check_size(values.shape[1], values.shape[0], name)
    return Image.fromarray(np.ascontiguousarray(eight_bits(values, name)))
