"""`aog eval`"""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from aogdsl.cli.common import (
    ExternalOption,
    OutputOption,
    ThreadsOption,
    explain_first_run,
    named_files,
    refuse_to_overwrite,
    results,
    say,
)


class Format(StrEnum):
    text = "text"
    json = "json"


def eval(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or a shipped name.")],
    labels: Annotated[Path, typer.Argument(metavar="LABELS", help="Labels of pictures that it did not train on.")],
    format: Annotated[Format, typer.Option(help="How to print the figures.")] = Format.text,
    output: OutputOption = None,
    draw: Annotated[
        Path | None,
        typer.Option(metavar="DIR", show_default="MODEL-eval", help="Draw the plot and the mistakes into this folder."),
    ] = None,
    no_draw: Annotated[bool, typer.Option("--no-draw", help="Draw nothing.")] = False,
    threshold: Annotated[float, typer.Option(metavar="P", help="The least probability that counts as found.")] = 0.5,
    only: Annotated[str | None, typer.Option(metavar="alpha,beta", help="Keep only these processes.")] = None,
    min_size: Annotated[float | None, typer.Option(metavar="PX", help="As for `aog parse`.")] = None,
    overlap: Annotated[float, typer.Option(metavar="IOU", help="The overlap at which boxes and outlines match.")] = 0.5,
    distance: Annotated[float, typer.Option(metavar="PX", help="How near junctions and other points must be.")] = 4,
    partial: Annotated[
        bool, typer.Option("--partial", help="Objects may be unlabelled: give only recall and errors.")
    ] = False,
    external: ExternalOption = None,
    threads: ThreadsOption = None,
) -> None:
    """Measure a model's precision, recall, AP and part error, and draw its worst mistakes."""
    from aogdsl.models import load_model
    from aogdsl.progress import Progress
    from aogruntime.batch.jobs import Settings
    from aogruntime.errors import AogError
    from aogruntime.evaluation import pictures, scoring
    from aogruntime.evaluation.tally import Criteria
    from aogruntime.external import open_sources
    from aogruntime.labels.reading import read_labels
    from aogruntime.workers import Workers

    loaded, label_set = load_model(model), read_labels(labels, "test")
    for note in label_set.notes:
        say(f"note: {note}")
    files = named_files(external)
    folder = None if no_draw else draw or Path(f"{Path(model).stem}-eval")
    if folder and folder.exists() and not folder.is_dir():
        raise AogError(f"{folder}: drawings need a folder, and this is a file")
    inputs: list[Path | str] = [
        model,
        labels,
        *label_set.files,
        *files.values(),
        *(image.path for image in label_set.images),
    ]
    for path in (output, *((folder / pictures.PLOT, folder / pictures.SHEET) if folder else ())):
        refuse_to_overwrite(path, inputs)
    settings = Settings(0, only, min_size, open_sources(files, label_set.category_ids))
    criteria = Criteria(threshold, overlap, distance, partial)
    with results(output) as write:
        with Workers(threads) as workers, Progress() as progress, explain_first_run():
            evaluation = scoring.evaluate(loaded, label_set, settings, criteria, workers, progress)
        write(f"{json.dumps(evaluation.to_dict()) if format is Format.json else evaluation}\n")
    if folder:
        say(f"Drew {' and '.join(map(str, pictures.draw(evaluation, folder)))}")
