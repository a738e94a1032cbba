"""What the compiler and the trainer must know of each kind of alpha."""

from attrs import frozen


@frozen
class Kind:
    sweep: float
    """The range of tilts, in degrees, that one scanned angle covers."""
    side: int
    """Without `size`, the window has the area of a square with this side."""


KINDS = {"boosted": Kind(sweep=45, side=26), "active_basis": Kind(sweep=22.5, side=48)}
DEFAULT_KIND = "boosted"
