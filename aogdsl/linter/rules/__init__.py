"""One module for each rule, named for the fault.

| A rule has | Meaning |
|---|---|
| A docstring, `BAD` and `GOOD` | Its page in the manual. The examples run as tests. |
| `check(grammar)` | Its findings, unless reading the text already finds the fault. |
| `check_data(grammar, data)` | Its findings under `--data`. |
| `SEVERITY` | `"warning"`, if the grammar can still be compiled. |
| `NEEDS_SOUND_GRAPH` | It walks the graph, and gets the grammar without its unknown names and cycles. |
| `RELIES_ON` | The statements whose loss to another fault would mislead it. |
| `FIX` | What `--fix` does, if anything. |
"""

from collections.abc import Iterator
from types import ModuleType
from typing import Literal, NamedTuple

from aogdsl.diagnostics import Edit, Severity
from aogdsl.ir import Located
from aogdsl.syntax.tree import Syntax, Token


class Finding(NamedTuple):
    at: Located | Syntax | Token
    message: str
    hint: str | None = None
    fix: Edit | None = None


Findings = Iterator[Finding]


class Reliance(NamedTuple):
    """A finding is withheld if one of these was lost within this scope of its node. `Grammar.lost` names them."""

    scope: Literal["own", "below", "family"]
    keywords: frozenset[str]


def own(*keywords: str) -> Reliance:
    return Reliance("own", frozenset(keywords))


def below(*keywords: str) -> Reliance:
    """In the node, or in any below it."""
    return Reliance("below", frozenset(keywords))


def family(*keywords: str) -> Reliance:
    """In the node, in those above it, or in any below those."""
    return Reliance("family", frozenset(keywords))


ANYTHING = family("part", "case", "parent", "label", "alpha", "beta", "gamma", "options", "half")


def severity(rule: ModuleType) -> Severity:
    return getattr(rule, "SEVERITY", "error")
