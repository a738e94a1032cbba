"""`aog redraw`"""

from pathlib import Path
from typing import Annotated

import typer

from aogdsl.cli.common import say


def redraw(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `aog study` wrote.")],
    answers: Annotated[
        list[Path] | None, typer.Argument(metavar="[ANSWERS]...", help="Files that its human.html saved.")
    ] = None,
    charts: Annotated[bool, typer.Option("--charts", help="Also write each chart as SVG, into DIR/charts.")] = False,
) -> None:
    """Draw a study's report again from its results, with people's answers beside the machine's."""
    from aogruntime.study import human, pages
    from aogruntime.study.results import Results

    results = Results.load(folder / pages.RESULTS)
    people = dict.fromkeys(human.read_answers(path, results) for path in answers or ())  # A copy counts once.
    pages.draw(results, folder, list(people), charts)
    say(f"Wrote {folder / pages.REPORT}")
