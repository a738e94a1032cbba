"""What to say of the word under the cursor."""

import textwrap

from aogdsl.diagnostics import Place, Span
from aogdsl.ir import Grammar
from aogdsl.ir.measures import measures_of
from aogdsl.ir.soundness import sound
from aogdsl.linter import all_rules, manual
from aogdsl.linter.rules import too_large
from aogdsl.lsp import vocabulary
from aogdsl.lsp.symbols import Symbol, Symbols
from aogdsl.syntax import tree
from aogdsl.syntax.tokens import keywords

_MOST_LINES = 30


def hover(grammar: Grammar, place: Place) -> tuple[Span, str] | None:
    """The word, and Markdown."""
    if mention := Symbols(grammar).at(place):
        return mention.span, "\n\n".join(describe(symbol, grammar) for symbol in mention.symbols)
    file = grammar.files[""]
    for comment in file.comments:
        for code in all_rules() if comment.span.holds(place) and "aog:" in comment.text else ():
            start = comment.span.column + comment.text.find(code)
            if code in comment.text and start <= place[1] < start + len(code):
                return comment.span._replace(column=start, end_column=start + len(code)), manual.explain(code)
    for k, token in enumerate(file.tokens):
        if token.span.holds(place) and (meaning := _meaning(file.tokens, k)):
            return token.span, meaning
    return None


def _meaning(tokens: tuple[tree.Token, ...], k: int) -> str | None:
    word, before, after = tokens[k].text, tokens[k - 1], tokens[min(k + 1, len(tokens) - 1)]
    if tokens[k].type in keywords():
        return vocabulary.KEYWORDS[keywords()[tokens[k].type]]
    if before.type == "_ALPHA":
        return vocabulary.KINDS.get(word)
    if after.text == "=":
        return vocabulary.OPTIONS.get(word)
    is_function = after.text == "(" or before.text == "."
    return vocabulary.OTHERS.get(word) or (vocabulary.of_function(word) if is_function else None)


def describe(symbol: Symbol, grammar: Grammar) -> str:
    """Its definition, with the comments above it."""
    span = symbol.definer.span
    lines, first = span.source.lines, span.line - 1
    starts_line = not lines[first][: span.column - 1].strip()
    while starts_line and first > 0 and lines[first - 1].lstrip().startswith("#"):
        first -= 1
    indent = lines[span.line - 1][: span.column - 1] if starts_line else ""
    shown = textwrap.dedent("\n".join([*lines[first : span.line - 1], indent + span.text])).split("\n")
    code = "\n".join(shown[:_MOST_LINES] + ["  # ..."] * (len(shown) > _MOST_LINES))
    fence = "`" * max(3, code.count("`") + 1 if "```" in code else 0)
    return f"{fence}aog\n{code}\n{fence}{_facts(symbol, grammar)}"


def _facts(symbol: Symbol, grammar: Grammar) -> str:
    if isinstance(symbol.definer, tree.Let) and (kind := type_of(symbol, grammar)):
        return f"\n\nType: {kind}."
    name = symbol.prefix + symbol.name.text
    if isinstance(symbol.definer, tree.Node):
        edges = [f"`{parent.name}.{part.slot}`" for parent, part in grammar.slots_of(name)]
        edges += [f"`{parent.name}.{case.name}`" for parent, case in grammar.choices_of(name)]
        return f"\n\nStands as {', '.join(edges[:_MOST_LINES])}." if edges else ""
    return ""


def type_of(value: Symbol, grammar: Grammar) -> str | None:
    if value.owner is None or any(too_large.check(grammar)):
        return None
    typed = measures_of(sound(grammar)).of(value.prefix + value.owner.name.text).values.get(value.name.text)
    return typed.type if typed else None
