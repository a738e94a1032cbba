"""`aog show`"""

from pathlib import Path
from typing import Annotated

import typer

from aogdsl.cli.common import explain_first_run, refuse_to_overwrite, say
from aogdsl.cli.subject import GrammarOption, SubjectArgument, open_subject


def show(
    subject: SubjectArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="as in cat.aog.svg", help="The SVG file to write.")
    ] = None,
    grammar: GrammarOption = False,
) -> None:
    """Draw the And-Or graph. For a model, also draw what it learned, and print how it was made."""
    from aogdsl import pictures
    from aogdsl.ir import Grammar
    from aogdsl.linter import lint
    from aogruntime.wording import printable

    loaded, files = open_subject(subject, grammar)
    output = output or Path(f"{files[0].name}.svg")
    refuse_to_overwrite(output, files)
    errors = []
    if isinstance(loaded, Grammar):
        pictures.show(loaded).save(output)
        errors = [problem for problem in lint(loaded) if problem.severity == "error"]
    else:
        with explain_first_run():
            pictures.show(loaded).save(output)
        heading = f"{loaded.plan.name}: finds {', '.join(loaded.finds)}. Trained with seed {loaded.record.seed}."
        schedule = f"\n\n{loaded.plan.schedule}" if loaded.plan.schedule else ""
        print(printable(f"{heading}\n{str(loaded.record) or 'It was given no data.'}{schedule}", keeping="\n"))
    for problem in errors:
        say(f"{problem}\n")
    say(f"Drew {output}")
    raise typer.Exit(1 if errors else 0)
