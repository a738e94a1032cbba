"""What can be said of a detector's window before training chooses it."""

from aogdsl.ir import Alpha, Node
from aogruntime.plan.kinds import KINDS, scanned_as


def scanning_alpha(node: Node) -> Alpha | None:
    """The node's alpha, if it slides a window over the picture."""
    return node.alpha if node.alpha_kind is None or node.alpha_kind in KINDS else None


def least_width(alpha: Alpha, aspect: float = 1.0) -> float:
    """For examples of this height over width."""
    return alpha.size[0] if alpha.size else scanned_as(alpha.kind).least_side / aspect**0.5
