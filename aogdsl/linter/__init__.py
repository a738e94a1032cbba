"""Checking a grammar.

A rule is one module of `rules`, named for the fault. Its docstring explains it, and its `BAD` and `GOOD` examples run
as tests. It has a `check` unless reading the text already finds the fault.
"""

import functools
import importlib
import pkgutil
from types import ModuleType

from aogdsl.diagnostics import Problem, Severity
from aogdsl.ir import Grammar
from aogdsl.ir.measures import measures_of
from aogdsl.linter import rules


@functools.cache
def all_rules() -> dict[str, ModuleType]:
    names = (module.name for module in pkgutil.iter_modules(rules.__path__))
    return {name.replace("_", "-"): importlib.import_module(f"{rules.__name__}.{name}") for name in names}


def lint(grammar: Grammar) -> list[Problem]:
    """Every problem in the grammar, in the order of the text."""
    problems = list(grammar.problems)
    for needs_sound_graph in (False, True):
        # Rules that walk the graph would only echo an unknown name, or never leave a cycle.
        if needs_sound_graph and any(problem.severity == "error" for problem in problems):
            break
        if needs_sound_graph:
            problems += measures_of(grammar).problems
        for code, rule in all_rules().items():
            if hasattr(rule, "check") and getattr(rule, "NEEDS_SOUND_GRAPH", False) == needs_sound_graph:
                severity: Severity = getattr(rule, "SEVERITY", "error")
                problems += [Problem(code, f.message, f.at.span, f.hint, severity) for f in rule.check(grammar)]
    once = {
        (problem.path, problem.line, problem.column, problem.code, problem.message): problem for problem in problems
    }
    return [once[key] for key in sorted(once)]
