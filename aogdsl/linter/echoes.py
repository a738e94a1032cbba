"""Withholding the findings that may only echo another fault.

A misspelt part would otherwise also leave its node unused, its gamma without a parent and its relations without an end.
"""

import bisect
from collections.abc import Callable, Iterable, Iterator

from aogdsl.diagnostics import Problem, Span
from aogdsl.ir import UNKNOWN, WHOLE_GRAMMAR, Grammar, Node
from aogdsl.linter.rules import Reliance
from aogdsl.syntax import tree


class Echoes:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.lost = dict(grammar.lost)
        for name, node in grammar.nodes.items():
            if self._is_of_both_halves(node):
                self.lost[name] = self.lost.get(name, frozenset()) | {"half"}
        self.files = {file.span.source: (prefix, file) for prefix, file in grammar.files.items()}
        self._misled: dict[Reliance, set[str]] = {}

    def without(self, found: Iterable[tuple[Problem, Reliance]]) -> Iterator[Problem]:
        for problem, reliance in found:
            if reliance not in self._misled:
                self._misled[reliance] = self._misled_nodes(reliance)
            misled = self._misled[reliance]
            if not misled or not {WHOLE_GRAMMAR, self._owner(problem.span)} & misled:
                yield problem

    def _is_of_both_halves(self, node: Node) -> bool:
        if node.name in self.grammar.geometric:
            return any(child.name not in self.grammar.geometric for child in node.children)
        return bool(node.lets or node.requires or node.measured or node.outline)

    def _misled_nodes(self, reliance: Reliance) -> set[str]:
        grammar, keywords = self.grammar, reliance.keywords and reliance.keywords | {UNKNOWN}
        misled = {name for name, lost in self.lost.items() if lost & keywords}
        if reliance.scope != "own":
            _spread(misled, lambda name: [up.name for up, _ in (*grammar.slots_of(name), *grammar.choices_of(name))])
        if reliance.scope == "family":
            _spread(misled, lambda name: [down.name for down in grammar.nodes[name].children] if name else [])
        return misled

    def _owner(self, span: Span) -> str:
        """The node in which a finding stands or, in `find`, the node that it names."""
        prefix, file = self.files[span.source]
        index = bisect.bisect_right(file.declarations, span.start, key=lambda each: each.span.start) - 1
        match file.declarations[index] if index >= 0 else None:
            case tree.Node(name=name):
                return prefix + name.text
            case tree.Find(nodes=names):
                return next((prefix + name.text for name in names if name.span == span), WHOLE_GRAMMAR)
        return WHOLE_GRAMMAR


def _spread(names: set[str], neighbours: Callable[[str], list[str]]) -> None:
    pending = list(names)
    while pending:
        fresh = set(neighbours(pending.pop())) - names
        names |= fresh
        pending += fresh
