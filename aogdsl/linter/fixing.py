"""Applying the safe fixes."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from aogdsl.diagnostics import Edit, Place
from aogdsl.ir.loading import loads_leniently, read_text
from aogdsl.linter import lint


def fix_text(text: str, path: str | os.PathLike[str] = "grammar.aog", read: Callable[[Path], str] = read_text) -> str:
    """The text with safe fixes made until none is left. All else stays as it was, and used files are not touched."""
    seen = set()
    while text not in seen:
        seen.add(text)
        problems = (problem for problem in lint(loads_leniently(text, path, read)) if problem.path == os.fspath(path))
        text = apply_edits(text, [problem.fix for problem in problems if problem.fix])
    return text


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """The byte order mark and the line ends stay. Of edits that overlap, the first is made."""
    starts = [int(text.startswith("\ufeff")), *(match.end() for match in re.finditer(r"\r\n?|\n", text))]

    def offset(place: Place) -> int:
        return starts[place[0] - 1] + place[1] - 1

    pieces, done = [], 0
    for start, end, new in sorted({(offset(span.start), offset(span.end), new) for span, new in edits}):
        if start >= done:
            pieces += [text[done:start], new]
            done = end
    return "".join([*pieces, text[done:]])
