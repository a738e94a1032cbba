"""`aog lint`"""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from aogdsl.cli.common import say
from aogdsl.diagnostics import GrammarError, Problem
from aogruntime.errors import AogError
from aogruntime.files import find_files


class Format(StrEnum):
    text = "text"
    json = "json"
    github = "github"


def lint(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Grammars, or folders of them.")],
    format: Annotated[Format, typer.Option(help="How to print the problems.")] = Format.text,
) -> None:
    """Check grammars. The exit status is 1 if any has an error."""
    grammars = [file for path in paths for file in _grammars(path)]
    # A used file's problems would otherwise be listed once for each grammar that uses it.
    problems = list({(str(p.span), p.code, p.message): p for file in grammars for p in _problems(file)}.values())
    if format is Format.json:
        fields = ("path", "line", "column", "code", "severity", "message", "hint")
        print(json.dumps([{name: getattr(problem, name) for name in fields} for problem in problems], indent=2))
    else:
        for problem in problems:
            print(_annotation(problem) if format is Format.github else f"{problem}\n")
    errors = sum(problem.severity == "error" for problem in problems)
    counts = (len(grammars), "grammar"), (errors, "error"), (len(problems) - errors, "warning")
    say("Checked {}: {}, {}.".format(*(f"{count} {noun}{'s' * (count != 1)}" for count, noun in counts)))
    raise typer.Exit(1 if errors else 0)


def _grammars(path: str) -> list[str]:
    if not Path(path).is_dir():
        return [path]
    if found := [str(file) for file in find_files(Path(path), {".aog"})]:
        return found
    raise AogError(f"{path}: there is no .aog file in this folder")


def _problems(path: str) -> list[Problem]:
    from aogdsl import linter
    from aogdsl.ir.loading import load

    try:
        return linter.lint(load(path))
    except GrammarError as error:
        return error.problems


def _annotation(problem: Problem) -> str:
    """A workflow command for GitHub Actions."""

    def escaped(text: str, special: str) -> str:
        return "".join(f"%{ord(char):02X}" if char in f"%\r\n{special}" else char for char in text)

    place = f"file={escaped(problem.path, ':,')},line={problem.line},col={problem.column},title={problem.code}"
    message = f"{problem.message}; {problem.hint}" if problem.hint else problem.message
    return f"::{problem.severity} {place}::{escaped(message, '')}"
