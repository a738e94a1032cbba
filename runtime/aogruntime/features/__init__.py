"""From pixels to the channels that terminals read."""

from typing import Protocol

from aogruntime.arrays import Bytes


class Features(Protocol):
    """A local filter bank: a crop gives the very values that the whole image gives there."""

    @property
    def cell(self) -> int:
        """Pixels for each value, along both axes."""

    @property
    def margin(self) -> int:
        """Pixels that the filters use up on every side."""

    @property
    def work(self) -> float:
        """The nanoseconds that a pixel usually takes."""

    def __call__(self, image: Bytes) -> Bytes:
        """(channels, (height - 2 margin) // cell, (width - 2 margin) // cell)"""
