"""The table of kinds. A new one goes here, in `plan/kinds.py`, and in the language's `ir/signatures.py`."""

from collections.abc import Callable
from importlib import import_module

from aogruntime.terminals.active_basis.template import ActiveBasis
from aogruntime.terminals.boosted.forest import Forest
from aogruntime.terminals.template.filter import Template

AnyTerminal = Forest | ActiveBasis | Template


def trainer(kind: str) -> Callable[..., tuple[AnyTerminal, float]]:
    """`fit(samples, advance, **options)`, which gives the terminal and its scan threshold. Parsing never imports it.

    A kind that is `folded` is not trained this way: see `learning.detectors`.
    """
    fit: Callable[..., tuple[AnyTerminal, float]] = import_module(f"aogruntime.terminals.{kind}.fitting").fit
    return fit
