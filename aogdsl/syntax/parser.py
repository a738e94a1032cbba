"""Parsing `.aog` text. After a syntax error the parser goes on from the next statement."""

import functools
from typing import Any, NamedTuple

import attrs
from lark import UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from aogdsl.diagnostics import GrammarError, Problem, Source, Span, closest
from aogdsl.syntax import tree
from aogdsl.syntax.builders import lark_parser
from aogdsl.syntax.cues import Cues
from aogdsl.syntax.messages import unexpected
from aogdsl.syntax.tokens import DECLARATIONS, END, GREEK, STATEMENTS, tokenize
from aogdsl.syntax.tokens import keywords as keywords

MAX_ERRORS = 100
_WITH_OPTIONS = ("part", "case", "alpha", "beta", "gamma")


def parse(source: Source) -> tree.File:
    """Raises `GrammarError` with every syntax error."""
    file = parse_leniently(source)
    if file.problems:
        raise GrammarError(list(file.problems))
    return file


def parse_leniently(source: Source) -> tree.File:
    """All that can be read of any text. The file's `problems` are its syntax errors."""
    return _Parser(source).file()


class Unfinished(NamedTuple):
    """Where a text stops."""

    node: tree.Node | None
    """The one that is still open."""
    tokens: list[tree.Token]
    """Of the last statement or head, if more of it may follow."""
    accepted: set[str]
    """The types of token that may come next. `END` means that a new statement or declaration may."""


def unfinished(source: Source) -> Unfinished:
    return _Parser(source).unfinished()


@functools.cache
def _keyword_types() -> dict[str, str]:
    types = {word: name for name, word in keywords().items()}
    return types | {letter: types[word] for letter, word in GREEK.items()}


class _Attempt(NamedTuple):
    value: Any
    """None if the tokens are no whole statement."""
    end: int


class _GivenUp(Exception):
    """There are too many errors for more of them to help."""


class _Parser:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens, self.comments, self.slips = tokenize(source)
        self.cues = Cues(self.tokens)
        self.words = self.cues.words
        self.at = 0
        self.problems: list[Problem] = []
        self.skipped: list[Span] = []
        self.latest = 0, "head"

    def file(self) -> tree.File:
        declarations: list[tree.Declaration] = []
        broken: list[tree.Broken] = []
        try:
            while self.tokens[self.at].type != END:
                if declaration := self._declaration(broken):
                    declarations.append(declaration)
        except _GivenUp:
            place = self.tokens[self.at].span
            self.problems.append(Problem("syntax-error", f"after {MAX_ERRORS} errors, the rest is not read", place))
            self.skipped.append(place.through(self.tokens[-1].span))
            broken.append(tree.Broken(place, tree.UNKNOWN, ()))
        slips = [slip for slip in self.slips if not any(span.holds(slip.span.start) for span in self.skipped)]
        problems = sorted((*self.problems, *slips), key=lambda problem: problem.span.start)
        whole = Span(self.source, 1, 1, 1, 1).through(self.tokens[-1].span)
        tokens = tuple(self.tokens[:-1])
        return tree.File(whole, tuple(declarations), tokens, tuple(self.comments), tuple(broken), tuple(problems))

    def unfinished(self) -> Unfinished:
        declarations = self.file().declarations
        start, rule = self.latest
        last = declarations[-1] if declarations and self.words[-2] != "}" else None
        node = last if isinstance(last, tree.Node) and last.span.end == self.tokens[-1].span.end else None
        machine, end = self._feed(start, rule, None)
        if start == end or self.tokens[end].type != END or self.words[end - 1] == "{":
            return Unfinished(node, [], {END})
        return Unfinished(node, self.tokens[start:end], machine.accepts())

    def _declaration(self, broken: list[tree.Broken]) -> tree.Declaration | None:
        start = self.at
        if self.cues.opens(start, STATEMENTS):
            self._report(start, start, "head", "it belongs inside a node's `{ }`")
        elif self.cues.lacks_brace(start):
            self._report(start, start + 2, "head")
            self.at, (kind, name) = start + 2, self.tokens[start : start + 2]
            return self._body(tree.Node(kind.span.through(name.span), kind.text, tree.Name(name.span, name.text), ()))
        elif head := self._next("head", broken):
            return self._body(head) if isinstance(head, tree.Node) else head
        elif "{" not in self.words[start : self.at] and not self.cues.opens(self.at, STATEMENTS):
            return None
        # The statements of a node without a name are read only for their errors, and for the nodes that they name.
        place = self.tokens[start].span
        nameless = self._body(tree.Node(place, "", tree.Name(place, ""), ()))
        broken.append(tree.Broken(nameless.span, "node", tuple(self.words[start : self.at])))
        return None

    def _body(self, head: tree.Node) -> tree.Node:
        statements: list[tree.Statement] = []
        broken: list[tree.Broken] = []
        is_whole = bool(head.kind)
        while self.words[self.at] != "}" and not self.cues.is_outside_node(self.at):
            errors = len(self.problems)
            if statement := self._next("statement", broken):
                statements.append(statement)
            is_whole = bool(head.kind) and errors == len(self.problems)
        if self.words[self.at] == "}":
            self.at += 1
        elif is_whole:  # An error just before may have swallowed the brace.
            self._report(self.at, self.at, "statement", f"`{head.name.text}` lacks its `}}`")
        span = head.span.through(self.tokens[self.at - 1].span)
        return attrs.evolve(head, span=span, statements=tuple(statements), broken=tuple(broken))

    def _next(self, rule: str, broken: list[tree.Broken]) -> Any:
        """One statement or head. After an error it is what can be saved of it, or None."""
        start, self.latest = self.at, (self.at, rule)
        value, end = self._attempt(start, rule)
        if value and self._may_follow(value, end):
            self.at = end
            return value
        if end == start and (respelt := self._respelt(start, rule)):
            self._report(start, start, rule)
            value, self.at = respelt
            if rule == "head":
                return value
            # The guess may be wrong, so the statement is left out, and only a near one says what was lost.
            keyword = closest(self.words[start], STATEMENTS, likeness=0.75) or tree.UNKNOWN
            broken.append(tree.Broken(value.span, keyword, tuple(self.words[start : self.at])))
            return None
        if value and self._respelt(end, rule):
            self.at = end
            return value
        if isinstance(value, tree.Alpha) and end > start + 1 and self._respelt(start + 1, rule):
            value, self.at = self._attempt(start, rule, stop=start + 1)  # The next keyword was taken for a kind.
            return value
        if (
            end - 1 > start
            and (self.cues.starts_line(end - 1) or self.cues.defines(end - 1))
            and self.cues.resumes(end - 1)
        ):
            end -= 1  # The statement broke off, and the next one's keyword was taken for a name.
        self._report(start, end, rule)
        self._skip(max(end, start + 1), rule)
        if value and rule == "statement" and self.tokens[end].type in ("NAME", "STRING"):
            broken.append(tree.Broken(self.tokens[end].span, tree.UNKNOWN, ()))  # A keyword may be missing here.
        return self._salvage(start, end, rule, broken)

    def _salvage(self, start: int, error: int, rule: str, broken: list[tree.Broken]) -> Any:
        """Note what was lost. If that is only options, the statement stands without them."""
        words, value = self.words[start : self.at], None
        openers, unknown = (DECLARATIONS, "declaration") if rule == "head" else (STATEMENTS, tree.UNKNOWN)
        keyword = words[0] if words[0] in openers else unknown
        if keyword in _WITH_OPTIONS and "(" in self.words[start:error]:
            value = self._attempt(start, rule, stop=start + words.index("(")).value
        span = self.tokens[start].span.through(self.tokens[self.at - 1].span)
        broken.append(tree.Broken(span, "options" if value else keyword, tuple(words)))
        lost = set(self.words[error : self.at])  # Other statements may have been skipped with it.
        broken += [tree.Broken(span, each, tuple(words)) for each in openers if each in lost]
        return value

    def _skip(self, at: int, rule: str) -> None:
        first = at
        while not self.cues.resumes(at) or (rule == "head" and self.words[at] == "}"):
            if rule == "head" and self.words[at - 1] == "{":
                break
            at += 1
        self.skipped.append(self.tokens[first - 1].span.end_point.through(self.tokens[at - 1].span))
        self.at = at

    def _feed(self, start: int, rule: str, stop: int | None) -> tuple[InteractiveParser, int]:
        """Feed tokens for as long as they fit. A word is a keyword only where that keyword may stand."""
        machine, types, at = lark_parser().parse_interactive("", rule), _keyword_types(), start
        while at != stop and (token := self.tokens[at]).type != END:
            choices, word = machine.choices(), self.words[at]
            if keyword := types.get(word):
                if self.words[at - 1] == "alpha" and at == start + 1 and (word in STATEMENTS or self.cues.declares(at)):
                    break
                token.type = keyword if keyword in choices else "NAME"
            if token.type not in choices:
                break
            try:
                machine.feed_token(token)  # type: ignore[arg-type]
            except UnexpectedToken:
                break
            at += 1
        return machine, at

    def _attempt(self, start: int, rule: str, stop: int | None = None) -> _Attempt:
        machine, end = self._feed(start, rule, stop)
        try:
            return _Attempt(machine.feed_token(self.tokens[-1]), end)  # type: ignore[arg-type]
        except UnexpectedToken:
            return _Attempt(None, end)

    def _respelt(self, start: int, rule: str) -> _Attempt | None:
        """The statement that stands here if its first word is a misspelt keyword."""
        word, token = self.words[start], self.tokens[start]
        meant = token.type == "NAME" and closest(word[:40], STATEMENTS if rule == "statement" else DECLARATIONS)
        if not meant or word in _keyword_types():
            return None
        self.words[start] = token.text = meant
        attempt = self._attempt(start, rule)
        self.words[start], token.text, token.type = word, word, "NAME"
        return attempt if attempt.value and self._may_follow(attempt.value, attempt.end) else None

    def _report(self, start: int, error: int, rule: str, hint: str | None = None) -> None:
        if len(self.problems) >= MAX_ERRORS:
            raise _GivenUp
        accepted = self._feed(start, rule, error)[0].accepts() if error > start else {END}
        opener = self.words[start] if error > start else ""
        self.problems.append(unexpected(self.tokens[error], accepted, rule, opener, hint))

    def _may_follow(self, value: tree.Syntax, at: int) -> bool:
        """Whether a statement really ends here. What else follows on its line may have been meant as more of it."""
        if isinstance(value, tree.Node) or self.words[at] in (*STATEMENTS, *DECLARATIONS, "}", ""):
            return True
        is_kind = isinstance(value, tree.Alpha) and at > 1 and self.cues.starts_line(at - 1) and value.kind
        return self.cues.starts_line(at) and self.tokens[at].type == "NAME" and not is_kind
