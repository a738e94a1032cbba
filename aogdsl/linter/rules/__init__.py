"""One module for each rule."""

from collections.abc import Iterator
from typing import NamedTuple

from aogdsl.ir import Located


class Finding(NamedTuple):
    at: Located
    message: str
    hint: str | None = None


Findings = Iterator[Finding]
