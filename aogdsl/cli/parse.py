"""`aog parse`"""

import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aogdsl.cli.common import (
    ExternalOption,
    OutputOption,
    ThreadsOption,
    explain_first_run,
    named_files,
    quick_start,
    refuse_to_overwrite,
    report,
    results,
    say,
)
from aogruntime.errors import AogError

if TYPE_CHECKING:
    from aogruntime.batch.formats import Writer
    from aogruntime.batch.inputs import Inputs
    from aogruntime.batch.jobs import Job, Outcome
    from aogruntime.batch.journal import Done


class Format(StrEnum):
    text = "text"
    jsonl = "jsonl"
    coco = "coco"


def parse(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A model file, or a shipped name: face, car, junctions, rectangle.")
    ],
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Images, videos, folders, or labels.")],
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
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep what an earlier run wrote for `-o FILE`, and parse the rest.")
    ] = False,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Parse on the workers of this Dask scheduler.")
    ] = None,
    also: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help="Another model for the same pictures. They share work.")
    ] = None,
    profile: Annotated[bool, typer.Option("--profile", help="Print the time of each step when done.")] = False,
) -> None:
    """Find objects in pictures and videos. The exit status is 1 if some could not be read."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # Its warnings on a damaged video name the wrong cause.
    with quick_start():
        from aogdsl import shipped
        from aogdsl.models import load_model
        from aogruntime.batch import formats
        from aogruntime.batch.cluster import Cluster
        from aogruntime.batch.inputs import Inputs
        from aogruntime.batch.jobs import Settings, run_jobs
        from aogruntime.batch.journal import fingerprint, partial_path
        from aogruntime.external import open_sources
        from aogruntime.profiling import Profile
        from aogruntime.workers import Workers

        names = [model, *(also or ())]
        loaded, *others = models = [load_model(name) for name in names]
    if profile and cluster:
        raise AogError("`--profile` times this machine, so it cannot be used with `--cluster`")
    journaled = output if format is Format.jsonl and output and (output.is_file() or not output.exists()) else None
    if resume and not journaled:
        raise AogError("`--resume` needs `--format jsonl` and `-o FILE`, as the run that it continues had")
    processes, *_ = [each.check_settings(threshold, only, min_size) for each in models]
    given = Inputs.gather(inputs, keep_ids=format is Format.coco)
    for note in given.notes:
        say(f"note: {note}")
    files = dict(sorted(named_files(external).items()))
    times = Profile() if profile else None
    settings = Settings(threshold, only, min_size, open_sources(files, given.category_ids), tuple(others), times)
    sources = [*(shipped.locate(name, ".aogm") for name in names), *files.values()]
    for path in (output, journaled and partial_path(journaled)):
        refuse_to_overwrite(path, itertools.chain(sources, inputs, given.labels_files, given.paths))
    # Only JSON lines carry it, and it takes reading every source again.
    run = fingerprint(sources, [threshold, sorted(processes), min_size, list(files)]) if format is Format.jsonl else ""
    writer = formats.writer(format, models, given.category_ids, run)
    with (
        Workers(threads) if cluster is None else Cluster(cluster, say) as workers,
        _destination(output, run if journaled else None, given, resume) as (write, done),
        explain_first_run(),
    ):
        outcomes = run_jobs(loaded, given.jobs(draw, done if resume else None), settings, workers)
        # Results that scroll by on a terminal show their own progress.
        shown = given.is_batch and (output is not None or not sys.stdout.isatty())
        parsed, failed, last = _write_all(outcomes, writer, write, shown)
        if not parsed and not done.ids:
            raise typer.Exit(1)  # An earlier results file is worth more than an empty one.
        write(writer.end())
    if times:
        say(str(times))
    if draw and parsed:
        say(f"Drew {last}" if parsed == 1 else f"Drew {parsed} pictures in {draw}")
    if failed:
        say(f"Parsed {parsed}; {failed} failed")
    raise typer.Exit(1 if failed else 0)


@contextmanager
def _destination(
    output: Path | None, run: str | None, given: "Inputs", resume: bool
) -> Iterator[tuple[Callable[[str], object], "Done"]]:
    """A function that writes results, and what is there already. With `run`, they are kept as they come."""
    from aogruntime.batch.journal import Done, journal, partial_path

    if not (output and run):
        with results(output) as write:
            yield write, Done()
        return
    with journal(output, run, given.paths, resume) as (append, done):
        if done.ids:
            say(f"Keeping {done.lines.total()} results of the earlier run")
        try:
            yield append, done
        except (KeyboardInterrupt, AogError, OSError):
            if partial_path(output).stat().st_size:
                say(f"The results so far are in {partial_path(output)}. Add `--resume` to continue.")
            raise


def _write_all(
    outcomes: "Iterable[tuple[Job, Outcome]]", writer: "Writer", write: Callable[[str], object], shown: bool
) -> tuple[int, int, Path | None]:
    """How many were parsed, how many failed, and the last drawing."""
    from aogdsl.progress import Progress

    parsed, failed, drawing = 0, 0, None
    with Progress(shown) as progress:
        for job, outcome in outcomes:
            if isinstance(outcome, Exception):
                failed += 1
                report(outcome)
            else:
                parsed, drawing = parsed + 1, job.drawing
                write(writer.image(job, outcome))
            progress("parse", job.share)
        progress("parse", 1)
    return parsed, failed, drawing
