"""Turning the parser's failures into messages that a person can act on."""

from collections.abc import Set

from aogdsl.diagnostics import Problem, did_you_mean
from aogdsl.syntax.builders import lark_parser
from aogdsl.syntax.tokens import DECLARATIONS, END, STATEMENTS, keywords
from aogdsl.syntax.tree import Token

_CLASSES = {"NAME": "a name", "NUMBER": "a number", "STRING": "a quoted string", "COMPARISON": "a comparison"}
_OPERATORS = {"PLUS", "MINUS", "TIMES", "OVER", "ELSE", "DOT"}
_OPENERS = {"statement": (STATEMENTS, ["a statement", "`}`"]), "head": (DECLARATIONS, ["a declaration"])}


def unexpected(token: Token, accepted: Set[str], rule: str, hint: str | None = None) -> Problem:
    """`accepted` holds the types that could have come. `END` among them means that a new `rule` could start."""
    if "NUMBER" in accepted:
        accepted -= {"MINUS"}
    expected = [text for name, text in _CLASSES.items() if name in accepted]
    if "PLUS" in accepted:
        accepted -= _OPERATORS
        expected.append("an operator")
    words = sorted(word for name, word in keywords().items() if name in accepted)
    marks = (each for each in lark_parser().terminals if each.name in accepted - keywords().keys() - _CLASSES.keys())
    expected += [f"`{text}`" for text in (*words, *sorted(each.pattern.value for each in marks))]
    if END in accepted:
        words += _OPENERS[rule][0]
        expected += _OPENERS[rule][1]
    *others, last = expected
    wanted = f"expected {', '.join(others)} or {last}" if others else f"expected {last}"
    if token.type == END:
        return Problem("syntax-error", f"{wanted}, but the file ends", token.span, hint)
    shown = f"`{token.text[:40]}`" if token.text.isprintable() else _unprintable(token.text)
    hint = hint or _way_out(token, accepted) or (None if token.text in words else did_you_mean(token.text[:40], words))
    return Problem("syntax-error", f"{wanted}, found {shown}", token.span, hint)


def _unprintable(text: str) -> str:
    return "a string" if len(text) > 1 else f"the character U+{ord(text):04X}"


def _way_out(token: Token, accepted: Set[str]) -> str | None:
    if token.text == '"':
        return "this string is not closed on its line"
    if token.text in ("[", "]"):
        return "several values take round brackets"
    if token.text == ":" and "EQUAL" in accepted:
        return "did you mean `=`?"
    if token.text == "=" and "COLON" in accepted:
        return "did you mean `:`?"
    if token.text == "=" and "COMPARISON" in accepted:
        return "measures are never exactly equal, so give a range: `in LOW..HIGH`"
    if "RPAR" in accepted and token.text in (*STATEMENTS, "}"):
        return "a `)` is missing before this"
    return None
