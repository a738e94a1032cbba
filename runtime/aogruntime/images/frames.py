"""Files that hold several pictures: videos, animations and TIFFs of many pages."""

import functools
import itertools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from attrs import frozen
from PIL import ExifTags, Image

from aogruntime.arrays import Bytes
from aogruntime.errors import ImageError
from aogruntime.images import as_shown, blaming, check_size, load, opened
from aogruntime.images.depth import tiff_tag

if TYPE_CHECKING:
    import cv2

VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"})
# A phone's JPEG may hold a preview or a depth map too, but is one picture.
_PAGED_SUFFIXES = frozenset({".gif", ".png", ".tif", ".tiff", ".webp"})
# FFmpeg goes by content, and would follow a playlist to other files. So a video must start as one of these.
_STARTS = (
    rb"\x00...(ftyp|moov|wide|free|skip)|....mdat",  # MP4 and MOV
    rb"RIFF....AVI ",
    rb"\x1aE\xdf\xa3",  # MKV and WebM
    rb"\x00\x00\x01[\xba\xb3]|G.{187}G",  # MPEG
    rb"0&\xb2u",  # WMV
)


@frozen
class Frame:
    number: int
    """From 0."""
    seconds: float | None
    """Its time, in a video."""
    share: float
    """Of the file, before this frame."""
    decode: Callable[[str], Bytes]
    """Gives it as "L" or "RGB", until the next frame is taken."""


def has_frames(path: Path) -> bool:
    """True also if it is too damaged to tell, so that `frames` says why."""
    if (suffix := path.suffix.lower()) not in _PAGED_SUFFIXES or not path.is_file():
        return suffix in VIDEO_SUFFIXES
    try:
        with opened(path) as (image, _):
            return image.format != "MPO" and getattr(image, "is_animated", False) and len(_pages_of(image)) > 1
    except ImageError:
        return True


def frames(path: Path) -> Iterator[Frame]:
    return _video(path) if path.suffix.lower() in VIDEO_SUFFIXES else _pages(path)


def _pages_of(image: Image.Image) -> list[int]:
    """A TIFF also stores thumbnails and masks as pages, and marks them. A page that is cut off counts, and fails."""
    if image.format != "TIFF":
        return list(range(getattr(image, "n_frames", 1)))
    pages = [0]
    for page in itertools.count(1):
        try:
            image.seek(page)
        except EOFError:
            break
        except (OSError, SyntaxError, TypeError, ValueError):
            return [*pages, page]
        if not (tiff_tag(image, ExifTags.Base.NewSubfileType) or 0) & 0b101:
            pages.append(page)
    return pages


def _pages(path: Path) -> Iterator[Frame]:
    with opened(path) as (image, _):
        pages = _pages_of(image)
    with opened(path) as (image, file):

        def decode(number: int, mode: str) -> Bytes:
            with blaming(name := frame_name(path, number)):
                image.seek(pages[number])
                return np.asarray(as_shown(image, mode, name, file))

        for number in range(len(pages)):
            yield Frame(number, None, number / len(pages), functools.partial(decode, number))


def frame_name(path: Path, number: int | None) -> str:
    return str(path) if number is None else f"{path}, frame {number}"


def _video(path: Path) -> Iterator[Frame]:
    import cv2

    def decode(number: int, mode: str) -> Bytes:
        read, pixels = video.retrieve()
        if not read:
            raise ImageError(f"{frame_name(path, number)}: cannot be decoded")
        return np.asarray(load(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), mode))

    video = _open_video(path)
    try:
        check_size(int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT)), str(path))
        stated, rate = video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)
        count, reached = 0, 0.0
        while video.grab():
            seconds = round(video.get(cv2.CAP_PROP_POS_MSEC) / 1000, 3)
            yield Frame(count, seconds, count / max(stated, count + 1), functools.partial(decode, count))
            count, reached = count + 1, max(reached, seconds)
    finally:
        video.release()
    if not count:
        raise ImageError(f"{path}: none of its frames can be decoded")
    # Some containers state only a duration, which covers the sound too, so their count is a guess.
    if stated - max(count, reached * rate + 1) > max(min(rate, stated / 10), 2):
        raise ImageError(f"{path}: truncated or damaged: it ends after {count} of {stated:.0f} frames")


def _open_video(path: Path) -> "cv2.VideoCapture":
    """OpenCV takes a name for a URL, a camera or a pipeline if it can, so it gets only a real file's whole path."""
    import cv2

    with blaming(str(path)):
        if path.exists() and not path.is_file():
            raise ImageError(f"{path}: a video must be an ordinary file")
        with path.open("rb") as file:
            if not re.match(b"|".join(_STARTS), file.read(200), re.DOTALL):
                raise ImageError(f"{path}: not a video in a known format (MP4, MOV, AVI, MKV, WebM, MPEG, WMV)")
        try:
            name = os.fsencode(path.resolve()).decode()
        except UnicodeDecodeError:  # OpenCV would crash on it.
            raise ImageError(f"{path}: a video's path must be valid UTF-8; rename it") from None
        video = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
    if not video.isOpened():
        raise ImageError(f"{path}: the video is truncated or damaged, or its codec is unknown")
    video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return video
