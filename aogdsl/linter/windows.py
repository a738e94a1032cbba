"""What can be said of a detector's window before training chooses it."""

from aogdsl.ir import Alpha, Node
from aogruntime.plan.kinds import KINDS, UNDECIDED, Kind

_MOST_SHRUNK = 2.5  # A window that follows the examples' size is at most so many times narrower than usual.


def scanning_alpha(node: Node) -> Alpha | None:
    """The node's alpha, if it slides a window over the picture."""
    return node.alpha if node.alpha_kind is None or node.alpha_kind in KINDS else None


def kind_of(alpha: Alpha) -> Kind:
    return KINDS.get(alpha.kind or "", UNDECIDED)


def least_width(alpha: Alpha, aspect: float = 1.0) -> float:
    """For examples of this height over width."""
    kind = kind_of(alpha)
    return alpha.size[0] if alpha.size else kind.side / (_MOST_SHRUNK if kind.folded else 1) / aspect**0.5
