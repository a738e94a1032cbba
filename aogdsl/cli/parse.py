"""`aog parse`"""

import sys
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
    report,
    results,
    say,
)


class Format(StrEnum):
    text = "text"
    jsonl = "jsonl"
    coco = "coco"


def parse(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A model file, or a shipped name: face, car, junctions, rectangle.")
    ],
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Images, folders, or labels.")],
    format: Annotated[Format, typer.Option(help="How to print the parses.")] = Format.text,
    output: OutputOption = None,
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Also draw each parse into this folder.")] = None,
    threshold: Annotated[float, typer.Option(metavar="P", help="The least probability to report.")] = 0.5,
    only: Annotated[str | None, typer.Option(metavar="alpha,beta", help="Keep only these processes.")] = None,
    min_size: Annotated[
        float | None, typer.Option(metavar="PX", help="The width of the narrowest objects wanted.")
    ] = None,
    external: ExternalOption = None,
    threads: ThreadsOption = None,
) -> None:
    """Find objects in pictures. The exit status is 1 if some could not be read."""
    from aogdsl.models import load_model
    from aogdsl.progress import Progress
    from aogruntime.batch import formats
    from aogruntime.batch.jobs import Settings, list_jobs, run_jobs
    from aogruntime.external import open_sources
    from aogruntime.workers import Workers

    loaded = load_model(model)
    loaded.check_settings(threshold, only, min_size)
    jobs, category_ids = list_jobs(inputs, draw, keep_ids=format is Format.coco)
    files = named_files(external)
    settings = Settings(threshold, only, min_size, open_sources(files, category_ids))
    refuse_to_overwrite(output, [model, *inputs, *files.values(), *(job.path for job in jobs)])
    writer = formats.Coco(loaded, category_ids) if format is Format.coco else formats.PLAIN[format]
    failures = 0
    # Results that scroll by on a terminal show their own progress.
    shown = len(jobs) > 1 and (output is not None or not sys.stdout.isatty())
    with results(output) as write, Workers(threads) as workers, Progress(shown) as progress, explain_first_run():
        for done, (job, outcome) in enumerate(run_jobs(loaded, jobs, settings, workers), 1):
            if isinstance(outcome, Exception):
                failures += 1
                report(outcome)
            else:
                write(writer.image(job, outcome))
            progress("parse", done / len(jobs))
        if failures == len(jobs):
            raise typer.Exit(1)  # An earlier results file is worth more than an empty one.
        write(writer.end())
    if draw:
        say(f"Drew {jobs[0].drawing}" if len(jobs) == 1 else f"Drew {len(jobs) - failures} pictures in {draw}")
    raise typer.Exit(1 if failures else 0)
