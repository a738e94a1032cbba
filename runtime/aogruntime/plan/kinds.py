"""What the compiler and the trainer must know of each kind of alpha."""

import math

from attrs import frozen

PER_OCTAVE = 5
"""The levels of a pyramid, for a kind that does not say otherwise."""


@frozen
class Kind:
    channels: str
    sweep: float
    """The range of tilts, in degrees, that one scanned angle covers."""
    side: int
    """Without `size`, the window has at most the area of a square with this side."""
    cell: int = 2
    """The window's sides are multiples of this."""
    folded: bool = False
    """It learns from every image, and is calibrated by folds."""
    tilt_error: float = math.inf
    """The degrees to which a probe finds the tilt, if it does."""
    per_octave: int = PER_OCTAVE

    @property
    def turns(self) -> bool:
        """Its detectors can be mirrored and turned by quarters, so such views need no pyramid of their own."""
        return self.channels == "gradients"

    def views(self, degrees: float) -> int:
        """How many scanned angles cover a range of so many degrees."""
        return max(1, math.ceil(degrees / self.sweep - 1e-9))

    @property
    def least_side(self) -> float:
        """A template's window shrinks to fit small examples, but only so far."""
        return self.side / 2.5 if self.folded else self.side


MANY_EXAMPLES = 1500
"""From here on bare `alpha` means `network`, and below it `template`."""

KINDS = {
    "boosted": Kind("gradients", sweep=45, side=26),
    "network": Kind("gradients", sweep=72, side=26, tilt_error=10, per_octave=3),
    "template": Kind("gradients", sweep=30, side=56, cell=4, folded=True),
    "active_basis": Kind("gabor", sweep=22.5, side=48),
}


def scanned_as(kind: str | None) -> Kind:
    """Bare `alpha` is scanned as a template. Training may pick `network`, which reads the same channels."""
    return KINDS.get(kind or "", KINDS["template"])
