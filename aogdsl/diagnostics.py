"""Messages about a grammar. Each names the place, the cause and, where there is one, the way out."""

import difflib
from collections.abc import Iterable
from typing import Literal

from attrs import field, frozen

from aogruntime.errors import AogError

Severity = Literal["error", "warning"]
_EXCERPT = 120


@frozen(eq=False)
class Source:
    path: str
    text: str = field(repr=False)


@frozen
class Span:
    """Lines and columns count from 1, and the end is exclusive."""

    source: Source
    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.source.path}:{self.line}:{self.column}"


@frozen
class Problem:
    code: str
    message: str
    span: Span
    hint: str | None = None
    severity: Severity = "error"

    @property
    def path(self) -> str:
        return self.span.source.path

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    def __str__(self) -> str:
        line = self.span.source.text.split("\n")[self.line - 1]
        start, end = self.column - 1, self.span.end_column - 1 if self.span.end_line == self.line else len(line)
        skipped = max(0, start - _EXCERPT // 2) if len(line) > _EXCERPT else 0
        before, marked, after = (_printable(text) for text in (line[skipped:start], line[start:end], line[end:]))
        marked = marked[:_EXCERPT]
        gutter = " " * len(str(self.line))
        return "\n".join(
            row.rstrip()
            for row in (
                f"{self.severity}[{self.code}]: {self.message}",
                f" --> {self.span}",
                f"{gutter} |",
                f"{self.line} | {before}{marked}{after[:_EXCERPT]}",
                f"{gutter} | {' ' * len(before)}{'^' * max(len(marked), 1)} {self.hint or ''}",
            )
        )


def _printable(text: str) -> str:
    return "".join("    " if char == "\t" else char if char.isprintable() else "?" for char in text)


class GrammarError(AogError):
    """A grammar has errors. `problems` lists them."""

    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.problems))


def listing(words: Iterable[str], conjunction: str = "or") -> str:
    *others, last = (f"`{word}`" for word in words)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    folded = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), folded, n=1)
    return f"did you mean `{folded[close[0]]}`?" if close else None
