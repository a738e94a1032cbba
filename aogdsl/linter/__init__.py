"""Checking a grammar. Each rule is one module of `rules`."""

import functools
import importlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from aogdsl.diagnostics import Problem
from aogdsl.ir import Grammar
from aogdsl.ir.loading import loads_leniently
from aogdsl.ir.measures import measures_of
from aogdsl.ir.soundness import sound
from aogdsl.linter import rules
from aogdsl.linter.allowing import apply_allows
from aogdsl.linter.echoes import Echoes
from aogdsl.linter.rules import ANYTHING, Findings, below

if TYPE_CHECKING:
    from aogdsl.linter.data import Labels


@functools.cache
def all_rules() -> dict[str, ModuleType]:
    names = sorted(path.stem for path in Path(rules.__file__).parent.glob("[a-z]*.py"))
    return {name.replace("_", "-"): importlib.import_module(f"{rules.__name__}.{name}") for name in names}


def lint(grammar: Grammar, data: "Labels | Iterable[Labels]" = ()) -> list[Problem]:
    """Every problem in the grammar, in the order of the text. With `data`, also those in its fit to these labels."""
    echoes = Echoes(grammar)
    problems = [*grammar.problems, *echoes.without(_check(grammar, needs_sound_graph=False))]
    if not any(problem.code == "too-large" for problem in problems):
        walkable = sound(grammar)
        echoes = Echoes(walkable)
        problems += echoes.without(_check(walkable, needs_sound_graph=True))
        problems += echoes.without(_check_measures(walkable))
        if data:
            problems += echoes.without(_check_data(walkable, data))
    return in_order(apply_allows(grammar, problems, all_rules(), has_data=bool(data)))


def lint_text(
    text: str, path: str | os.PathLike[str] = "grammar.aog", data: "Labels | Iterable[Labels]" = ()
) -> list[Problem]:
    """Like `lint`, for any text: syntax errors are among the problems."""
    return lint(loads_leniently(text, path), data)


def in_order(problems: Iterable[Problem]) -> list[Problem]:
    """Each once, though its file was used twice."""
    once = {(problem.path, *problem.span.start, problem.code, problem.message): problem for problem in problems}
    return [once[key] for key in sorted(once)]


def _check(grammar: Grammar, needs_sound_graph: bool) -> Iterator[tuple[Problem, rules.Reliance]]:
    for code, rule in all_rules().items():
        if hasattr(rule, "check") and getattr(rule, "NEEDS_SOUND_GRAPH", False) == needs_sound_graph:
            yield from _problems(code, rule.check(grammar), ANYTHING if needs_sound_graph else rules.own())


def _check_measures(grammar: Grammar) -> Iterator[tuple[Problem, rules.Reliance]]:
    for problem in measures_of(grammar).problems:
        yield problem, getattr(all_rules()[problem.code], "RELIES_ON", below("alpha", "half"))


def _check_data(grammar: Grammar, labels: "Labels | Iterable[Labels]") -> Iterator[tuple[Problem, rules.Reliance]]:
    from aogdsl.linter.data import Data, read

    data = Data(grammar, read(labels))
    for code, rule in all_rules().items():
        if hasattr(rule, "check_data"):
            yield from _problems(code, rule.check_data(grammar, data), ANYTHING)


def _problems(code: str, findings: Findings, usual: rules.Reliance) -> Iterator[tuple[Problem, rules.Reliance]]:
    rule = all_rules()[code]
    for at, message, hint, fix in findings:
        yield Problem(code, message, at.span, hint, rules.severity(rule), fix), getattr(rule, "RELIES_ON", usual)
