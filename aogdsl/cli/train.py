"""`aog train`"""

from pathlib import Path
from typing import Annotated

import typer

from aogdsl.cli.common import (
    ExternalOption,
    GrammarArgument,
    ThreadsOption,
    explain_first_run,
    named_files,
    say,
)
from aogdsl.cli.subject import looks_like_model
from aogruntime.errors import AogError

ModelOption = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]
LabelsArgument = Annotated[
    list[Path] | None, typer.Argument(metavar="LABELS", help="Labels in which every object is labelled.")
]
PartialOption = Annotated[
    list[Path] | None, typer.Option(help="Labels in which objects may be unlabelled. They give no negatives.")
]
BackgroundOption = Annotated[Path | None, typer.Option(help="A folder of pictures without the object.")]


def replace_only_a_model(output: Path) -> None:
    """Any other file may be one of the labels or pictures."""
    if output.is_file() and output.stat().st_size and not looks_like_model(output):
        raise AogError(f"{output} is not a model, and would be overwritten; choose another output")


def train(
    grammar: GrammarArgument,
    output: ModelOption,
    labels: LabelsArgument = None,
    partial: PartialOption = None,
    background: BackgroundOption = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed and data give the same model.")] = 0,
    external: ExternalOption = None,
    threads: ThreadsOption = None,
) -> None:
    """Train a model, and report how it does on the images that were held back."""
    from aogdsl import compiler
    from aogdsl.ir.loading import load

    loaded = load(grammar)
    plan = compiler.compile(loaded)
    files = named_files(external)
    replace_only_a_model(output)

    from aogdsl import training
    from aogruntime import archive
    from aogruntime.files import replacing

    # The output is opened first, so that a bad path is known before the training and not after it.
    with replacing(output) as file, explain_first_run():
        model = training.train(
            plan, labels or (), partial=partial or (), background=background, external=files, seed=seed, threads=threads
        )
        archive.write(file, model)
    print(model.record)
    if model.plan.schedule:
        print(f"\n{model.plan.schedule.summary}")
    say(f"Wrote {output}")
