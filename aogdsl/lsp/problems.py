"""The linter's problems as diagnostics, and their fixes as code actions."""

from lsprotocol import types

from aogdsl.diagnostics import Edit, Problem
from aogdsl.ir import Grammar
from aogdsl.linter import lint
from aogdsl.linter.fixing import fix_text
from aogdsl.lsp.documents import Documents
from aogdsl.syntax import tree

FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.aog"


def diagnostic(problem: Problem, grammar: Grammar, documents: Documents) -> types.Diagnostic:
    """A problem in a used file is shown at the `use` that leads there."""
    span, message, related = problem.span, problem.message + (f"; {problem.hint}" if problem.hint else ""), None
    if span.source is not grammar.sources[0]:
        prefix = next((prefix for prefix, file in grammar.files.items() if file.span.source is span.source), "")
        uses = [each for each in grammar.files[""].declarations if isinstance(each, tree.Use)]
        related = [types.DiagnosticRelatedInformation(documents.location(span), message)]
        span, message = (
            next((use for use in uses if prefix.startswith(f"{use.name.text}.")), uses[0]).span,
            f"{span}: {message}",
        )
    return types.Diagnostic(
        documents.range(span),
        message,
        types.DiagnosticSeverity.Error if problem.severity == "error" else types.DiagnosticSeverity.Warning,
        problem.code,
        source="aog",
        tags=[types.DiagnosticTag.Unnecessary] if problem.code.startswith("unused-") else None,
        related_information=related,
    )


def actions_at(params: types.CodeActionParams, grammar: Grammar, documents: Documents) -> list[types.CodeAction]:
    source, actions = grammar.sources[0], []
    problems = [problem for problem in lint(grammar) if problem.span.source is source]
    for problem in problems:
        is_here = problem.line - 1 <= params.range.end.line and params.range.start.line < problem.span.end_line
        if is_here and (edit := problem.fix or problem.guess):
            diagnostics, change = [diagnostic(problem, grammar, documents)], documents.change([edit])
            kind = types.CodeActionKind.QuickFix
            actions.append(types.CodeAction(_title(edit), kind, diagnostics, bool(problem.fix), edit=change))
    if any(problem.fix for problem in problems):
        fixed = Edit(source.whole, fix_text(source.text, source.path, documents.text))
        actions.append(types.CodeAction("Make all safe fixes", FIX_ALL, edit=documents.change([fixed])))
    wanted = params.context.only
    return [
        each
        for each in actions
        if not wanted or any(f"{_kind(each.kind)}.".startswith(f"{_kind(kind)}.") for kind in wanted)
    ]


def _kind(kind: types.CodeActionKind | str | None) -> str:
    return kind.value if isinstance(kind, types.CodeActionKind) else str(kind)


def _title(edit: Edit) -> str:
    old = " ".join(edit.span.text.split())
    return f"Remove `{old}`" if not edit.text.strip() else f"Change to `{edit.text}`" if old else f"Add `{edit.text}`"
