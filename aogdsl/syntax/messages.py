"""Turning the parser's failures into messages that a person can act on."""

from collections.abc import Set

from aogdsl.diagnostics import Problem, did_you_mean, listing
from aogdsl.syntax.builders import lark_parser
from aogdsl.syntax.tokens import DECLARATIONS, END, STATEMENTS, keywords
from aogdsl.syntax.tree import Token

_CLASSES = {"NAME": "a name", "NUMBER": "a number", "STRING": "a quoted string", "COMPARISON": "a comparison"}
_OPERATORS = {"PLUS", "MINUS", "TIMES", "OVER", "ELSE", "DOT"}
_OPENERS = {"statement": (STATEMENTS, ["a statement", "`}`"]), "head": (DECLARATIONS, ["a declaration"])}
_EXAMPLES = {
    "grammar": "grammar cat",
    "find": "find Head, Tail",
    "use": 'use "parts/eye.aog" as eyes',
    "and": "and Head { ... }",
    "or": "or Head { ... }",
    "terminal": "terminal Eye { ... }",
    "part": 'part right_eye: mirror Eye(keypoints = "right_eye")',
    "case": "case facing_right: mirror Side",
    "label": 'label "cat_head"',
    "axis": 'axis "tail", "head"',
    "rotation": "rotation -20deg..20deg",
    "alpha": "alpha template(size = 24px)",
    "beta": "beta(min_parts = 2)",
    "gamma": "gamma(from = Head)",
    "relate": "relate left_eye, right_eye",
    "let": "let centre = crossing(a, b)",
    "require": "require distance(a.end, b.start) < 8px",
    "outline": "outline a.start, a.end, b.end",
}


def unexpected(token: Token, accepted: Set[str], rule: str, opener: str, hint: str | None = None) -> Problem:
    """`accepted` holds the types that could have come. `END` among them means that a new `rule` could start.

    `opener` is the keyword of the statement that the token breaks, if any.
    """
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
    if not hint and opener in _EXAMPLES:
        hint = f"as in `{_EXAMPLES[opener]}`"
    elif not hint and rule == "head" and token.type == "NAME":
        hint = f"one starts with {listing(DECLARATIONS)}"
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
    if token.text == "," and END in accepted:
        return "statements need no separator"
    if "RPAR" in accepted and token.text in (*STATEMENTS, "}"):
        return "a `)` is missing before this"
    return None
