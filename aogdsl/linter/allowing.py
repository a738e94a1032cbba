"""`# aog: allow(rule)` and `# aog: allow-file(rule)`."""

import bisect
import re
from collections.abc import Iterator
from types import ModuleType

from aogdsl.diagnostics import Problem, Span, did_you_mean
from aogdsl.ir import Grammar
from aogdsl.linter.rules import severity
from aogdsl.syntax import tree

_DIRECTIVE = re.compile(r"#\s*aog\s*:\s*(?:allow(?P<file>-file)?\s*\((?P<codes>\s*[^\s,)][^)]*)\))?")
_CODE = re.compile(r"[^\s,]+")


def can_be_allowed(rule: ModuleType) -> bool:
    """Errors leave nothing that could be compiled, unless they are only about the data."""
    return severity(rule) == "warning" or hasattr(rule, "check_data") or getattr(rule, "CAN_BE_ALLOWED", False)


def apply_allows(
    grammar: Grammar, problems: list[Problem], rules: dict[str, ModuleType], has_data: bool
) -> list[Problem]:
    """The problems that no comment allows, and those of the comments themselves."""
    by_rule: dict[tuple[str, str], list[Problem]] = {}
    for problem in sorted(problems, key=lambda problem: problem.line):
        by_rule.setdefault((problem.path, problem.code), []).append(problem)
    allowed, own = set[int](), list[Problem]()
    silenced: list[tuple[str, str, range]] = []  # For the rules on these comments themselves.
    for prefix, file in grammar.files.items():
        for place, lines in _directives(file, own):
            if (code := place.text) not in rules:
                own.append(_bad(place, f"no rule is named `{code}`", did_you_mean(code, rules)))
            elif not can_be_allowed(rules[code]):
                own.append(_bad(place, f"`{code}` cannot be allowed", "a grammar with this error cannot be compiled"))
            elif code in ("bad-allow", "unused-allow"):
                silenced.append((place.source.path, code, lines))
            else:
                found = by_rule.get((place.source.path, code), [])
                first, last = (
                    bisect.bisect_left(found, end, key=lambda p: p.line) for end in (lines.start, lines.stop)
                )
                allowed.update(map(id, found[first:last]))
                if first == last and not prefix and (has_data or not hasattr(rules[code], "check_data")):
                    own.append(Problem("unused-allow", f"there is no `{code}` here", place, "remove it", "warning"))
    left = [problem for problem in problems if id(problem) not in allowed]
    if any(problem.severity == "error" for problem in left):  # An error may hide what a comment allows.
        own = [problem for problem in own if problem.code != "unused-allow"]
    return left + [p for p in own if not any((p.path, p.code) == each[:2] and p.line in each[2] for each in silenced)]


def _bad(span: Span, message: str, hint: str | None) -> Problem:
    return Problem("bad-allow", message, span, hint, "warning")


def _directives(file: tree.File, problems: list[Problem]) -> Iterator[tuple[Span, range]]:
    """The place of each rule that a comment names, and the lines on which it is allowed."""
    directives = [(comment, match) for comment in file.comments if (match := _DIRECTIVE.search(comment.text))]
    spans = _spans_by_line(file) if directives else {}
    for comment, match in directives:
        if not match["codes"]:
            problems.append(_bad(comment.span, "this comment allows nothing", "write `# aog: allow(rule, ...)`"))
            continue
        line = comment.span.line
        if line not in spans:  # On a line of its own, it is for what follows.
            following = bisect.bisect_left(file.tokens, line, key=lambda token: token.span.line)
            line = file.tokens[following].span.line if following < len(file.tokens) else line
        covered = [comment.span, *spans.get(line, ())]
        lines = range(min(span.line for span in covered), max(span.end_line for span in covered) + 1)
        for code in _CODE.finditer(comment.text, *match.span("codes")):
            start, end = (comment.span.column + offset for offset in code.span())
            whole = range(1, len(comment.span.source.lines) + 1)
            yield comment.span._replace(column=start, end_column=end), whole if match["file"] else lines


def _spans_by_line(file: tree.File) -> dict[int, list[Span]]:
    """What stands on each line: the statements that touch it, and the nodes that start or end on it."""
    found: dict[int, list[Span]] = {}
    for declaration in file.declarations:
        whole = declaration.span
        inner = [each.span for each in declaration.statements] if isinstance(declaration, tree.Node) else [whole]
        for span in inner:
            for line in range(span.line, span.end_line + 1):
                found.setdefault(line, []).append(span)
        found.setdefault(whole.line, []).append(whole)
        found.setdefault(whole.end_line, [])
    return found
