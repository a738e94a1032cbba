"""Labels on pictures that their EXIF data turns. Some tools show such a picture turned, and some as it is stored."""

import warnings
from pathlib import Path

from attrs import frozen

from aogruntime.errors import ImageError
from aogruntime.images import opened
from aogruntime.images.turns import orientation_of
from aogruntime.labels import Point


@frozen
class Header:
    stored: tuple[int, int]
    """Width and height before turning."""
    orientation: int

    @property
    def shown(self) -> tuple[int, int]:
        return (self.stored[1], self.stored[0]) if self.orientation > 4 else self.stored

    def show(self, point: Point) -> Point:
        """Where a viewer shows this point of the stored picture."""
        x, y = point
        x = self.stored[0] - x if self.orientation in (2, 3, 7, 8) else x
        y = self.stored[1] - y if self.orientation in (3, 4, 6, 7) else y
        return (y, x) if self.orientation > 4 else (x, y)

    def labelled_as_stored(self, stated: tuple[int, int] | None) -> bool | None:
        """What the size in the labels tells, if anything. A half turn leaves the size as it was."""
        if self.shown == self.stored or stated not in (self.shown, self.stored):
            return None
        return stated == self.stored


def read_header(path: Path) -> Header | None:
    """None for a file that is no picture. Whoever needs its pixels will say why."""
    try:
        with warnings.catch_warnings(action="ignore"), opened(path) as (image, _):
            orientation = orientation_of(image)
            turned_already = image.format == "TIFF" and orientation > 4  # Pillow gives a TIFF's size as shown.
            return Header((image.height, image.width) if turned_already else image.size, orientation)
    except ImageError:
        return None
