"""`aog init`"""

from pathlib import Path
from typing import Annotated

import typer

from aogdsl.cli.common import OutputOption, explain_first_run, results, say
from aogruntime.errors import AogError


def init(
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="A file or a folder of labels.")],
    output: OutputOption = None,
    find: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", show_default="those that are not parts", help="A category to find."),
    ] = None,
) -> None:
    """Draft a grammar from labels."""
    if output and output.is_file():  # It may hold an author's work, which no command could make again.
        raise AogError(f"{output} exists, and would be overwritten; remove it or choose another output")

    from aogdsl.drafting import draft
    from aogruntime.labels.reading import read_labels

    label_set = read_labels(labels)
    for note in label_set.notes:
        say(f"note: {note}")
    with results(output) as write, explain_first_run():
        write(draft(label_set, find or ()))
    if output:
        say(f"Wrote {output}")
