"""Turning the parser's failures into messages that a person can act on."""

import re

import lark

from aogdsl.diagnostics import Problem, Source, Span, did_you_mean

_CLASSES = {"NAME": "a name", "NUMBER": "a number", "STRING": "a quoted string", "COMPARISON": "a comparison"}
_WORD = re.compile(r'"[^"\n]*"|-?[0-9][\w.]*|\w+|\S')

# (text just before the error, the offending word, the way out)
_USUAL_SLIPS = [
    (r"[0-9]\s+$", r"px|deg|rad", "write the unit right after the number, with no space"),
    (r"(?<!\.)$", r"\.(?=[0-9])", "a number has digits on both sides of its point, as in `0.5`"),
    (r"[0-9]$", r"\.(?!\.)", "a number has digits on both sides of its point, as in `1.0`"),
    (r"", r'"[^"]*$', "this string is not closed on its line"),
    (r"", r"['“”‘’]", 'strings take straight double quotes: "like this"'),  # noqa: RUF001
    (r"", r";", "statements need no separator"),
    (r"", r"//|/\*", "a comment starts with `#`"),
]


def explain(error: lark.UnexpectedInput, source: Source, parser: lark.Lark, keywords: dict[str, str]) -> Problem:
    accepted = error.interactive_parser.accepts() if error.interactive_parser else set()
    if "NUMBER" in accepted:
        accepted.discard("MINUS")
    words = sorted(keywords[name] for name in accepted if name in keywords)
    marks = sorted(
        f"`{each.pattern.value}`"
        for each in parser.terminals
        if each.name in accepted - keywords.keys() - _CLASSES.keys()
    )
    if "_ALPHA" in accepted:
        openers = ["a statement"]
    elif "_FIND" in accepted:
        openers = ["a declaration"]
    else:
        openers = [f"`{word}`" for word in words]
    *others, last = [text for name, text in _CLASSES.items() if name in accepted] + openers + marks
    expected = f"{', '.join(others)} or {last}" if others else last

    if isinstance(error, lark.UnexpectedToken) and error.token.type == "$END":
        line, column = error.token.end_line or 1, error.token.end_column or 1
        hint = "a `}` is missing" if "RBRACE" in accepted else None
        span = Span(source, line, column, line, column)
        return Problem("syntax-error", f"expected {expected}, but the file ends", span, hint)

    line_text = source.text.split("\n")[error.line - 1]
    before, rest = line_text[: error.column - 1], line_text[error.column - 1 :]
    word = _WORD.findall(rest)[0]
    hint = next(
        (way for left, right, way in _USUAL_SLIPS if re.search(left, before[-80:]) and re.match(right, rest)), None
    )
    # After a bare `alpha`, the next node's keyword is taken for a kind.
    if {word, before.strip()} & {"and", "or", "terminal"} and "RBRACE" in accepted:
        hint = "the node above lacks its `}`"
    span = Span(source, error.line, error.column, error.line, error.column + len(word))
    shown = f"`{word[:40]}`" if word.isprintable() else f"the character U+{ord(word[0]):04X}"
    return Problem("syntax-error", f"expected {expected}, found {shown}", span, hint or did_you_mean(word, words))
