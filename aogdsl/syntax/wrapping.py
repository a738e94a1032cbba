"""Laying out one statement: the space between its tokens, and its lines if one is not enough."""

from collections.abc import Sequence
from typing import NamedTuple

from aogdsl.syntax.tree import Token

WIDTH = 120
_DEEPEST_MARGIN = 60
_OPERAND_ENDS = {"NAME", "NUMBER", "RPAR"}
_BINDING = {"COMPARISON": 0, "IN": 0, "TILDE": 0, "ELSE": 1, "PLUS": 2, "MINUS": 2, "TIMES": 3, "OVER": 3}
_TIGHT_BEFORE = {",", ")", ":", ".", ".."}
_TIGHT_AFTER = {"(", ".", ".."}
_COMMA = -1  # It binds less tightly than any operator.


class _Word(NamedTuple):
    token: Token
    spaced: bool
    is_operator: bool
    looseness: tuple[int, int] | None
    """The depth in brackets, and how tightly it binds. None if no line may start with it."""


def one_line(tokens: Sequence[Token]) -> str:
    return "".join(" " * word.spaced + word.token.text for word in _words(_without_filler(tokens)))


def wrap(tokens: Sequence[Token], comments: Sequence[Token], indent: int) -> list[str]:
    """One line if that fits and no comment is inside. Else the author's line breaks stay, and more come as needed."""
    if not comments and indent + len(line := one_line(tokens)) <= WIDTH:
        return [" " * indent + line]
    words = _words(tokens if comments else _without_filler(tokens))
    before: dict[int, list[Token]] = {}
    index = 0
    for comment in comments:
        while words[index].token.span.start < comment.span.start:
            index += 1
        before.setdefault(index, []).append(comment)
    breaks = {k for k in range(1, len(words)) if words[k].looseness and _starts_line(words, k)} | before.keys()

    lines, start = list[str](), 0
    margins = [indent + _first_operand(words)]  # For each open bracket, the column at which its operands start.
    for end in sorted(breaks | {len(words)}):
        while start < end:
            column = _margin(words[start], margins, indent) if start else indent
            lines += _comment_lines(before.get(start, ()), lines, words[start - 1].token, column)
            stop = _best_stop(words, start, end, column)
            text = " " * column
            for k in range(start, stop):
                text += " " * (words[k].spaced and k > start) + words[k].token.text
                if words[k].token.text == "(":
                    margins.append(len(text) if k + 1 < stop and len(text) <= _DEEPEST_MARGIN else indent + 4)
                elif words[k].token.text == ")":
                    margins.pop()
            lines.append(text)
            start = stop
    return lines


def _words(tokens: Sequence[Token]) -> list[_Word]:
    words, depth, after_sign = list[_Word](), 0, False
    for token in tokens:
        last = words[-1].token if words else None
        is_operator = last is not None and token.type in _BINDING and last.type in _OPERAND_ENDS
        is_call = token.text == "(" and last is not None and last.type in ("NAME", "STRING", "_BETA", "_GAMMA")
        tight = last is None or is_call or after_sign or token.text in _TIGHT_BEFORE or last.text in _TIGHT_AFTER
        binding = _BINDING[token.type] if is_operator else _COMMA if last and last.text == "," else None
        words.append(_Word(token, not tight, is_operator, None if binding is None else (depth, binding)))
        depth += (token.text == "(") - (token.text == ")")
        after_sign = token.type == "MINUS" and not is_operator
    return words


def _without_filler(tokens: Sequence[Token]) -> list[Token]:
    """Empty brackets and trailing commas say nothing."""
    kept: list[Token] = []
    for token in tokens:
        if token.text == ")" and kept[-1].text in ("(", ",") and kept.pop().text == "(":
            continue
        kept.append(token)
    return kept


def _starts_line(words: list[_Word], k: int) -> bool:
    """An operator that the author left at the end of a line moves to the start of the next."""
    following = words[k + 1 if words[k].is_operator else k]
    return words[k - 1].token.span.line < following.token.span.line


def _first_operand(words: list[_Word]) -> int:
    count = 3 if words[0].token.type == "_LET" else 1
    return min(sum(len(word.token.text) + 1 for word in words[:count]), _DEEPEST_MARGIN)


def _margin(first: _Word, margins: list[int], indent: int) -> int:
    """Operands line up, and an operator hangs to their left."""
    if first.token.text == ")":
        return indent
    return max(margins[-1] - (len(first.token.text) + 1) * first.is_operator, indent + 2)


def _best_stop(words: list[_Word], start: int, end: int, column: int) -> int:
    """Where the line ends: at the loosest place that fits, and as late as may be. If none fits, at the first."""
    places = []
    for k in range(start, end):
        if k > start and (looseness := words[k].looseness):
            places.append((looseness, -k))
        column += (words[k].spaced and k > start) + len(words[k].token.text)
        if column > WIDTH and places:
            return -min(places)[1]
    return end


def _comment_lines(comments: Sequence[Token], lines: list[str], last: Token, column: int) -> list[str]:
    """A comment that followed code goes back on the end of `lines`. The others get lines of their own."""
    if comments and comments[0].span.line == last.span.line:
        lines[-1] += f"  {comments[0].text}"
        comments = comments[1:]
    return [" " * column + comment.text for comment in comments]
