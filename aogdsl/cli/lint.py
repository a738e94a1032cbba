"""`aog lint`"""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from aogdsl.cli.plain import grammar_files, rewrite, say
from aogdsl.diagnostics import GrammarError, Problem, did_you_mean
from aogruntime.errors import AogError
from aogruntime.wording import counted

if TYPE_CHECKING:
    from aogruntime.labels import LabelSet


def lint(arguments: list[str]) -> int:
    """Check grammars. The exit status is 1 if any has an error."""
    parser = argparse.ArgumentParser("aog lint", description=lint.__doc__, allow_abbrev=False)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="grammars, or folders of them")
    parser.add_argument("--format", choices=("text", "json", "github"), default="text", help="how to print problems")
    parser.add_argument("--fix", action="store_true", help="make the safe fixes, in place")
    parser.add_argument(
        "--data", action="append", metavar="LABELS", help="also check the fit to these labels; repeatable"
    )
    parser.add_argument("--strict", action="store_true", help="let warnings also give the exit status 1")
    parser.add_argument("--explain", nargs="?", const="", metavar="RULE", help="explain one rule, or list them all")
    options = parser.parse_intermixed_args(arguments)
    if options.explain is not None:
        print(_explanation(options.explain), end="")
        return 0
    if not options.paths:
        parser.error("name a grammar, or a folder of them")

    files, data = grammar_files(options.paths), _read_data(options.data)
    fixed = sum(map(_fix, files)) if options.fix else 0
    problems = _problems(files, data)
    _print(problems, options.format)
    errors, fixable = sum(each.severity == "error" for each in problems), sum(bool(each.fix) for each in problems)
    say(
        f"Checked {counted(len(files), 'grammar')}: {counted(errors, 'error')}, "
        f"{counted(len(problems) - errors, 'warning')}."
        + f" Fixed {counted(fixed, 'file')}." * bool(fixed)
        + f" `--fix` mends {fixable:,} of them." * bool(fixable and not options.fix)
    )
    return 1 if errors or (problems and options.strict) else 0


def _explanation(code: str) -> str:
    from aogdsl.linter import all_rules, manual

    if not code:
        return "".join(f"{each:<24}{manual.summary(each)}\n" for each in all_rules())
    if code not in all_rules():
        raise AogError(f"no rule is named `{code}`; {did_you_mean(code, all_rules()) or '`--explain` lists them'}")
    return manual.explain(code)


def _read_data(paths: list[str] | None) -> "Sequence[LabelSet]":
    if not paths:
        return ()
    from aogdsl.linter.data import read

    sets = read(paths)
    for note in (note for labels in sets for note in labels.notes):
        say(f"note: {note}")
    return sets


def _fix(file: Path) -> bool:
    from aogdsl.ir.loading import read_text
    from aogdsl.linter.fixing import fix_text

    try:
        text = read_text(file)
    except GrammarError:
        return False
    if (fixed := fix_text(text, file)) != text:
        rewrite(file, fixed)
    return fixed != text


def _problems(files: list[Path], data: "Sequence[LabelSet]") -> list[Problem]:
    """A fault in a used file is told once, however many grammars use that file."""
    from aogdsl.ir.loading import read_text
    from aogdsl.linter import lint_text

    problems: list[Problem] = []
    teller: dict[tuple[str, int, int, str], Path] = {}
    for file in files:
        try:
            found = lint_text(read_text(file), file, data)
        except GrammarError as error:
            found = error.problems
        real = {path: os.path.realpath(path) for path in {each.path for each in found}}
        problems += [p for p in found if teller.setdefault((real[p.path], p.line, p.column, p.code), file) is file]
    return problems


def _print(problems: list[Problem], format: str) -> None:
    if format == "json":
        import json

        fields = ("path", "line", "column", "code", "severity", "message", "hint")
        print(json.dumps([{name: getattr(problem, name) for name in fields} for problem in problems], indent=2))
    elif format == "github":
        print("".join(f"{_annotation(problem)}\n" for problem in problems), end="")
    else:
        show = _coloured if sys.stdout.isatty() and os.name == "posix" and not os.environ.get("NO_COLOR") else str
        print("".join(f"{show(problem)}\n\n" for problem in problems), end="")


def _coloured(problem: Problem) -> str:
    colour = 31 if problem.severity == "error" else 33
    return re.sub(r"\A\S+\]|\^.*\Z", rf"\033[1;{colour}m\g<0>\033[0m", str(problem))


def _annotation(problem: Problem) -> str:
    """A workflow command for GitHub Actions."""

    def escaped(text: str, special: str) -> str:
        return "".join(f"%{ord(char):02X}" if char in f"%\r\n{special}" else char for char in text)

    place = f"file={escaped(problem.path, ':,')},line={problem.line},col={problem.column},title={problem.code}"
    message = f"{problem.message}; {problem.hint}" if problem.hint else problem.message
    return f"::{problem.severity} {place}::{escaped(message, '')}"
