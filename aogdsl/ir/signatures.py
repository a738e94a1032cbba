"""What each statement takes."""

from typing import Any

from aogdsl.ir.values import Reader, angles, number, reference, several, string, whole
from aogdsl.syntax import tree
from aogruntime.plan.limits import MAX_KEEP

Signature = dict[str, Reader[Any]]

_POINT = several(number(-100, 100), 2, 2)
_WINDOW = several(whole(8, 128, "px"), 1, 2)


def _category(value: tree.Value) -> str | int:
    return whole(0, 10**9)(value) if isinstance(value, tree.Number) else string(value)


PART: Signature = {
    "keypoints": several(string),
    "at": _POINT,
    "size": several(number(0.01, 10), 1, 2),
    "rotation": angles,
}
CASE: Signature = {"p": number(0.0001, 1)}
BETA: Signature = {"min_parts": whole(1, 1000), "keep": whole(1, MAX_KEEP)}
GAMMA: Signature = {"from": several(reference)}
AROUND: Signature = {"part": several(reference), "scale": number(0.1, 100), "shift": _POINT}
ALPHA_KINDS: dict[str, Signature] = {
    "boosted": {"size": _WINDOW, "trees": whole(1, 10_000)},
    "network": {"size": _WINDOW, "trees": whole(1, 10_000), "patches": whole(1000, 100_000_000)},
    "template": {"size": _WINDOW},
    "active_basis": {"size": _WINDOW, "elements": whole(1, 500), "orientations": whole(4, 32)},
    "external": {"name": string, "category": _category},
    "patch": {"size": several(whole(8, 128, "px"), 1, 1), "trees": whole(1, 10_000)},
    "segments": {"min_length": whole(4, 10_000, "px"), "max_gap": whole(1, 1000, "px")},
    "flat": {"size": several(whole(4, 128, "px"), 1, 1)},
}
