"""One layout for grammars. Only space changes, but for empty brackets and trailing commas, which go."""

import bisect
import itertools
import os
import re
from collections.abc import Sequence

from attrs import Factory, define

from aogdsl.diagnostics import Place, Source, Span
from aogdsl.syntax import tree
from aogdsl.syntax.parser import parse
from aogdsl.syntax.wrapping import WIDTH, one_line, wrap

_INDENT = 2
_GAP = "  "  # Between statements on one line, and before a comment.


def format_text(text: str, path: str | os.PathLike[str] = "grammar.aog") -> str:
    """The text laid out, with its comments, its byte order mark and its kind of line end.

    Raises `GrammarError`, which names `path`, if the text has syntax errors.
    """
    lines = _Formatter(parse(Source.of(os.fspath(path), text))).lines()
    line_end = first[0] if (first := re.search(r"\r\n?|\n", text)) else "\n"
    return "\ufeff" * text.startswith("\ufeff") + "".join(line + line_end for line in lines)


@define
class _Block:
    """Lines that come out together: a declaration, a statement or a comment."""

    first: int
    last: int
    """The lines that it had in the source."""
    lines: list[str]
    comment: str = ""
    """At the end of its last line."""
    is_comment: bool = False
    stands_apart: bool = False
    row: list[str] = Factory(list)
    """For a node on one line, its head and its statements."""


class _Formatter:
    def __init__(self, file: tree.File) -> None:
        self.file = file
        self.token_places = [token.span.start for token in file.tokens]
        self.comment_places = [comment.span.start for comment in file.comments]

    def lines(self) -> list[str]:
        blocks = [
            self._node(each) if isinstance(each, tree.Node) else self._statement(each.span, 0)
            for each in self.file.declarations
        ]
        spans = [each.span for each in self.file.declarations]
        blocks = self._with_comments(blocks, spans, (1, 1), self.file.span.source.whole.end, 0)
        _align(blocks)
        return _stacked(blocks)

    def _tokens(self, span: Span) -> Sequence[tree.Token]:
        first, last = (bisect.bisect_left(self.token_places, place) for place in (span.start, span.end))
        return self.file.tokens[first:last]

    def _comments(self, start: Place, end: Place) -> Sequence[tree.Token]:
        first, last = (bisect.bisect_left(self.comment_places, place) for place in (start, end))
        return self.file.comments[first:last]

    def _statement(self, span: Span, indent: int) -> _Block:
        return _Block(span.line, span.end_line, wrap(self._tokens(span), self._comments(span.start, span.end), indent))

    def _node(self, node: tree.Node) -> _Block:
        """A node stays on one line if it was written so, and fits."""
        span, head = node.span, f"{node.kind} {node.name.text}"
        if span.line == span.end_line or not (node.statements or self._comments(span.start, span.end)):
            row = [head, *(one_line(self._tokens(statement.span)) for statement in node.statements)]
            if len(line := _row(row)) <= WIDTH or not node.statements:
                return _Block(span.line, span.end_line, [line], row=row)
        spans = [statement.span for statement in node.statements]
        opening = _Block(span.line, span.line, [f"{head} {{"])
        inside = [opening, *(self._statement(each, _INDENT) for each in spans)]
        keyword = self._tokens(span)[0].span
        inside = self._with_comments(inside, [keyword, *spans], span.start, span.end, _INDENT)
        lines = [*_stacked([opening]), *_stacked(_regrouped(inside[1:])), "}"]
        return _Block(span.line, span.end_line, lines, stands_apart=True)

    def _with_comments(
        self, blocks: list[_Block], spans: list[Span], start: Place, end: Place, indent: int
    ) -> list[_Block]:
        """The blocks, with the comments that lie between them."""
        merged: list[_Block] = []
        gaps = zip([start, *(span.end for span in spans)], [*(span.start for span in spans), end], strict=True)
        for gap, following in itertools.zip_longest(gaps, blocks):
            for comment in self._comments(*gap):
                line = comment.span.line
                if merged and merged[-1].last == line:
                    merged[-1].comment = comment.text
                else:
                    merged.append(_Block(line, line, [" " * indent + comment.text], is_comment=True))
            merged += [following] if following else []
        return merged


def _regrouped(statements: list[_Block]) -> list[_Block]:
    """Statements that share a line with a comment stay together, since it may be about any of them."""
    grouped = []
    for _, sharing in itertools.groupby(statements, lambda each: each.first if each.first == each.last else object()):
        first, *others = blocks = list(sharing)
        line = _GAP.join([first.lines[0], *(block.lines[0].lstrip() for block in others)])
        if others and others[-1].comment and len(line) <= WIDTH and all(len(each.lines) == 1 for each in blocks):
            blocks = [_Block(first.first, first.last, [line], others[-1].comment)]
        grouped += blocks
    return grouped


def _row(cells: list[str]) -> str:
    head, *statements = cells
    return f"{head} {{ {_GAP.join(statements)} }}" if statements else f"{head} {{}}"


def _align(blocks: list[_Block]) -> None:
    """Line up the braces of one-line nodes that touch, and their statements if those have the same keywords."""
    runs: list[list[_Block]] = [[]]
    for above, block in itertools.pairwise([None, *blocks]):
        if block and block.row:
            if not (above and above.row and block.first <= above.last + 1):
                runs.append([])
            runs[-1].append(block)
    for run in runs[1:]:
        forms = {tuple(re.split(r"\W", cell, maxsplit=1)[0] for cell in block.row[1:]) for block in run}
        longest = max(forms, key=len)
        is_table = all(form == longest[: len(form)] for form in forms)
        for count in (max(len(longest), 1) if is_table else 1, 1):
            padded = [block.row[: max(min(count, len(block.row) - 1), 1)] for block in run]
            widths = [max(map(len, column)) for column in itertools.zip_longest(*padded, fillvalue="")]
            lines = [
                _row([*map(str.ljust, cells, widths), *block.row[len(cells) :]])
                for block, cells in zip(run, padded, strict=True)
            ]
            if max(map(len, lines)) <= WIDTH:
                for block, line in zip(run, lines, strict=True):
                    block.lines = [line]
                break


def _stacked(blocks: list[_Block]) -> list[str]:
    """One blank line where the author had any, and round a node of several lines with the comments above it."""
    starts_apart = [block.stands_apart for block in blocks]
    for k in range(len(blocks) - 1, 0, -1):
        if starts_apart[k] and blocks[k - 1].is_comment:
            starts_apart[k], starts_apart[k - 1] = False, blocks[k].first <= blocks[k - 1].last + 1
    lines = []
    for k, block in enumerate(blocks):
        if k and (starts_apart[k] or blocks[k - 1].stands_apart or block.first > blocks[k - 1].last + 1):
            lines.append("")
        lines += block.lines
        if block.comment:
            was_one_line = block.stands_apart and block.first == block.last  # Then its comment is about all of it.
            lines[-len(block.lines) if was_one_line else -1] += _GAP + block.comment
    return lines
