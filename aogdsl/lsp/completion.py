"""What may be typed at the cursor. The parser says which kinds of token fit, and the statement which names."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from aogdsl import shipped
from aogdsl.diagnostics import Place, Source, Span
from aogdsl.ir import Grammar, signatures
from aogdsl.ir.nodes import is_allowed_in
from aogdsl.linter import all_rules, manual
from aogdsl.linter.allowing import can_be_allowed
from aogdsl.lsp import vocabulary
from aogdsl.lsp.hover import type_of
from aogdsl.lsp.symbols import Symbol, Symbols
from aogdsl.syntax import tree
from aogdsl.syntax.parser import Unfinished, unfinished
from aogdsl.syntax.tokens import DECLARATIONS, END, GREEK, STATEMENTS, keywords
from aogruntime.plan.measures import CENTRE, FUNCTIONS, OUTLINE, SEGMENT_ATTRIBUTES, WIDTH

Kind = Literal["Keyword", "Class", "Module", "Field", "Variable", "Function", "Property", "EnumMember"]
_CODE = re.compile(r'(?:[^"#]|"[^"]*")*')


class Offer(NamedTuple):
    word: str
    kind: Kind
    meaning: str | None = None
    then: str = ""
    """What is inserted after the word."""


def complete(grammar: Grammar, place: Place) -> tuple[Span, list[Offer]]:
    """The start of a word that is already typed, and the words that may take its place."""
    source, (line, column) = grammar.sources[0], place
    before = source.lines[line - 1][: column - 1]
    code = _CODE.match(before)
    is_code = code is not None and code.end() == len(before)
    typed = len(re.split(r"\W" if is_code else r"[^\w-]", before)[-1])
    span = Span(source, line, column - typed, line, column)
    if not is_code:
        in_allow = re.search(r"#\s*aog\s*:\s*allow(-file)?\s*\([^)]*$", before)
        allowed = (code for code, rule in all_rules().items() if in_allow and can_be_allowed(rule))
        return span, [Offer(code, "EnumMember", manual.summary(code)) for code in allowed]
    if span.text[:1].isdigit():
        return span, []
    so_far = Source(source.path, Span(source, 1, 1, *span.start).text)
    return span, _Completer(grammar, unfinished(so_far), line).offers()


def _offers(words: Iterable[str], kind: Kind, meanings: dict[str, str], then: str = "") -> list[Offer]:
    return [Offer(word, kind, meanings.get(word), then) for word in words]


class _Completer:
    def __init__(self, grammar: Grammar, context: Unfinished, line: int) -> None:
        self.grammar, self.symbols, self.context = grammar, Symbols(grammar), context
        self.words = [GREEK.get(token.text, token.text) for token in context.tokens]
        self.node = self.symbols.nodes.get(context.node.name.text) if context.node else None
        self.starts_line = not context.tokens or context.tokens[-1].span.line < line

    def offers(self) -> list[Offer]:
        accepted, node = self.context.accepted, self.context.node
        openers = [each for each in STATEMENTS if is_allowed_in(each, node.kind)] if node else list(DECLARATIONS)
        if self.starts_line and (END in accepted or self.words[-1] not in (",", "(", "=", ":", "else", *"+-*/<>")):
            return _offers(openers, "Keyword", vocabulary.KEYWORDS)
        words = [word for name, word in keywords().items() if name in accepted] + openers * (END in accepted)
        return (self._names() if "NAME" in accepted else []) + _offers(words, "Keyword", vocabulary.KEYWORDS)

    def _names(self) -> list[Offer]:
        keyword, last = self.words[0], self.words[-1]
        if keyword in ("relate", "require", "outline") or (keyword == "let" and "=" in self.words):
            return _offers(["normal"], "Function", vocabulary.OTHERS) if last == "~" else self._measures()
        if "(" in self.words:
            return self._in_options()
        if keyword == "find" or (keyword in ("part", "case") and ":" in self.words):
            return self._nodes(self.symbols.nodes)
        if self.words == ["use"]:
            own = Path(self.grammar.sources[0].path)
            beside = (
                path.stem for path in sorted(own.parent.glob("*.aog")) if path != own and path.stem.isidentifier()
            )
            return _offers(dict.fromkeys([*beside, *shipped.by_name(".aog")]), "Module", {})
        if keyword == "alpha":
            return _offers(signatures.ALPHA_KINDS, "EnumMember", vocabulary.KINDS)
        return _offers({"rotation": ["any"], "label": ["around"]}.get(keyword, []), "EnumMember", vocabulary.OTHERS)

    def _path(self) -> list[str]:
        """The names that lead to the cursor, each with a dot after it."""
        path, k = [], len(self.words) - 1
        while k > 0 and self.words[k] == ".":
            path.append(self.words[k - 1])
            k -= 2
        return path[::-1]

    def _nodes(self, names: Iterable[str]) -> list[Offer]:
        prefix = "".join(f"{word}." for word in self._path())
        others = (name for name in names if self.symbols.nodes[name] is not self.node)
        return _offers((name.removeprefix(prefix) for name in others if name.startswith(prefix)), "Class", {})

    def _in_options(self) -> list[Offer]:
        words = self.words
        keys = [words[k - 1] for k, word in enumerate(words) if word == "="]
        if words.count("(") - words.count(")") == 1 and words[-1] in "(,":
            left = (key for key in vocabulary.options_of(words[0], words[1]) if key not in keys)
            return _offers(left, "Property", vocabulary.OPTIONS, " = ")
        if keys[-1] == "from" and self.node:
            return self._nodes(dict.fromkeys(parent.name for parent, _ in self.grammar.slots_of(self.node.name.text)))
        if keys[-1] == "part" and self.node:
            return self._members(self.symbols.members(self.node))
        return _offers(["any"] * (keys[-1] == "rotation"), "EnumMember", vocabulary.OTHERS)

    def _measures(self) -> list[Offer]:
        if not self.node:
            return []
        members, path = self.symbols.members(self.node), self._path()
        if not path:
            is_rigid = self.words[0] == "relate" and self.node.name.text not in self.grammar.geometric
            functions = [Offer(name, "Function", vocabulary.of_function(name)) for name in FUNCTIONS]
            return self._members(members) + ([] if is_rigid else functions + self._outline(self.node.name.text))
        owners = []
        for word in path:
            owners = [member for member in members if member.name.text == word]
            members = self.symbols.inside(owners)
        node = self.symbols.node_of(owners[0]) if owners else None
        name = node.prefix + node.name.text if node else None
        if name and self.grammar.nodes[name].alpha_kind != "segments":
            offers = [*_offers((CENTRE, WIDTH), "Variable", {}), *self._members(members), *self._outline(name)]
            return list({offer.word: offer for offer in offers}.values())
        is_segment = name or path[-1] == ")" or (owners and type_of(owners[0], self.grammar) in ("segment", None))
        return [Offer(word, "Property", vocabulary.of_function(word)) for word in SEGMENT_ATTRIBUTES if is_segment]

    def _outline(self, node: str) -> list[Offer]:
        return _offers([OUTLINE] * bool(self.grammar.nodes[node].outline), "Variable", vocabulary.KEYWORDS)

    def _members(self, members: list[Symbol]) -> list[Offer]:
        return [
            Offer(each.name.text, "Field" if isinstance(each.definer, tree.Part) else "Variable") for each in members
        ]
