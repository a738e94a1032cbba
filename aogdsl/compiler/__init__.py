"""From the IR to a plan, in named passes."""

from collections.abc import Callable

import attrs

from aogdsl.compiler.drop_unused import drop_unused
from aogdsl.compiler.lower import lower
from aogdsl.compiler.name_values import name_values
from aogdsl.compiler.order_steps import order_steps
from aogdsl.compiler.prune_joins import prune_joins
from aogdsl.compiler.reject_early import reject_early
from aogdsl.compiler.scan_sparsely import scan_sparsely
from aogdsl.compiler.share_work import share_work
from aogdsl.diagnostics import GrammarError, Problem
from aogdsl.ir import Grammar
from aogdsl.linter import lint
from aogruntime.plan import Plan

Pass = Callable[[Plan], Plan]

EXACT: tuple[Pass, ...] = (share_work, drop_unused, order_steps)
APPROXIMATE: tuple[Pass, ...] = (reject_early, scan_sparsely, prune_joins)


def compile(grammar: Grammar, naive: bool = False) -> Plan:
    """Compile a grammar, or raise `GrammarError` with its lint errors.

    The `naive` plan scans everything, and shares and prunes nothing. It is the oracle for the usual one.
    """
    if errors := [problem for problem in lint(grammar) if problem.severity == "error"]:
        raise GrammarError(errors)
    if not grammar.find:  # A file that is only used by others may allow that to itself.
        raise GrammarError([Problem("missing-find", "the grammar does not say what to find", grammar.span)])
    return run_passes(lower(grammar), () if naive else EXACT + APPROXIMATE)


def run_passes(plan: Plan, passes: tuple[Pass, ...]) -> Plan:
    for step in (*passes, name_values):
        plan = attrs.evolve(step(plan), passes=(*plan.passes, step.__name__))
    return plan
