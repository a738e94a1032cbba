"""Messages about a grammar. Each names the place, the cause and, where there is one, the way out."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple
from unicodedata import combining, east_asian_width

from attrs import field, frozen

from aogruntime.errors import AogError
from aogruntime.wording import printable

Severity = Literal["error", "warning"]
Place = tuple[int, int]
"""A line and a column."""
_EXCERPT = 120
_GUESS = re.compile(r"did you mean `(.*)`\?")


@frozen(eq=False)
class Source:
    path: str
    text: str = field(repr=False)

    @staticmethod
    def of(path: str, text: str) -> "Source":
        """Without a byte order mark, and with plain line ends."""
        return Source(path, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def whole(self) -> "Span":
        return Span(self, 1, 1, len(self.lines), len(self.lines[-1]) + 1)


class Span(NamedTuple):
    """Lines and columns count from 1, and the end is exclusive."""

    source: Source
    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.source.path}:{self.line}:{self.column}"

    @property
    def start(self) -> Place:
        return self.line, self.column

    @property
    def end(self) -> Place:
        return self.end_line, self.end_column

    @property
    def end_point(self) -> "Span":
        return Span(self.source, *self.end, *self.end)

    @property
    def text(self) -> str:
        lines = self.source.lines[self.line - 1 : self.end_line]
        if len(lines) == 1:
            return lines[0][self.column - 1 : self.end_column - 1]
        return "\n".join([lines[0][self.column - 1 :], *lines[1:-1], lines[-1][: self.end_column - 1]])

    def through(self, last: "Span") -> "Span":
        return self if last is self else Span(self.source, self.line, self.column, last.end_line, last.end_column)

    def holds(self, place: Place) -> bool:
        return self.start <= place < self.end


class Edit(NamedTuple):
    """Put the text in the span's place."""

    span: Span
    text: str


def removal(span: Span) -> Edit | None:
    """Remove the span with the space beside it, and its line if nothing else is there. None if a comment would go."""
    if "#" in span.text:
        return None
    source = span.source
    before, after = (
        source.lines[span.line - 1][: span.column - 1],
        source.lines[span.end_line - 1][span.end_column - 1 :],
    )
    if not (before + after).strip() and span.end_line < len(source.lines):
        return Edit(Span(source, span.line, 1, span.end_line + 1, 1), "")
    if not before.strip():
        return Edit(span._replace(end_column=span.end_column + len(after) - len(after.lstrip())), "")
    return Edit(span._replace(column=len(before.rstrip()) + 1), " " if re.match(r"\w", after) else "")


@frozen
class Problem:
    code: str
    message: str
    span: Span
    hint: str | None = None
    severity: Severity = "error"
    fix: Edit | None = None
    """A change that is sure to say what the author meant."""

    @property
    def guess(self) -> Edit | None:
        """The change that the hint suggests, for the author to judge."""
        guessed = _GUESS.fullmatch(self.hint or "")
        return Edit(self.span, guessed[1]) if guessed else None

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
        line = self.span.source.lines[self.line - 1]
        start, end = self.column - 1, self.span.end_column - 1 if self.span.end_line == self.line else len(line)
        skipped = max(0, start - _EXCERPT // 2) if len(line) > _EXCERPT else 0
        shown = line[skipped:start], line[start : min(end, start + _EXCERPT)], line[end : end + _EXCERPT]
        before, marked, after = (_printable(text) for text in shown)
        gutter = " " * len(str(self.line))
        return "\n".join(
            row.rstrip()
            for row in (
                f"{self.severity}[{self.code}]: {_printable(self.message)}",
                f" --> {self.span}",
                f"{gutter} |",
                f"{self.line} | {before}{marked}{after}",
                f"{gutter} | {' ' * _width(before)}{'^' * max(_width(marked), 1)} {_printable(self.hint or '')}",
            )
        )


def _printable(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _width(text: str) -> int:
    """How many cells of a terminal the text takes."""
    return sum(0 if combining(char) else 1 + (east_asian_width(char) in "WF") for char in text)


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


def sample(words: list[str], most: int = 12) -> str:
    return ", ".join([*words[:most], *["..."] * (len(words) > most)]) or "none"


def closest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    import difflib  # A grammar without faults need not wait for it.

    folded = {choice[:_EXCERPT].lower(): choice for choice in choices}
    close = difflib.get_close_matches(word[:_EXCERPT].lower(), folded, n=1, cutoff=likeness)
    return folded[close[0]] if close else None


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    meant = closest(word, choices)
    return f"did you mean `{meant}`?" if meant else None
