"""One module for each rule."""

from collections.abc import Iterator
from typing import NamedTuple

from aogdsl.ir import Located
from aogdsl.syntax.tree import Syntax


class Finding(NamedTuple):
    at: Located | Syntax
    message: str
    hint: str | None = None


Findings = Iterator[Finding]
