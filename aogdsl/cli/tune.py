"""`aog tune`"""

from typing import Annotated

import typer

from aogdsl.cli.common import ExternalOption, ThreadsOption, explain_first_run, named_files, say
from aogdsl.cli.train import BackgroundOption, LabelsArgument, ModelOption, PartialOption, replace_only_a_model
from aogruntime.plan.schedule import DEFAULT_BUDGET
from aogruntime.wording import printable


def tune(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or the name of a shipped model.")],
    output: ModelOption,
    labels: LabelsArgument = None,
    partial: PartialOption = None,
    background: BackgroundOption = None,
    budget: Annotated[float, typer.Option(help="The share of the objects that may be lost.")] = DEFAULT_BUDGET,
    external: ExternalOption = None,
    threads: ThreadsOption = None,
) -> None:
    """Reschedule a model from the costs and contributions of its steps on labelled images."""
    from aogdsl import tuning
    from aogdsl.models import load_model
    from aogruntime import archive
    from aogruntime.files import replacing

    loaded, files = load_model(model), named_files(external)
    replace_only_a_model(output)
    with replacing(output) as file, explain_first_run():
        tuned = tuning.tune(
            loaded,
            labels or (),
            partial=partial or (),
            background=background,
            external=files,
            budget=budget,
            threads=threads,
        )
        archive.write(file, tuned)
    print(printable(str(tuned.plan.schedule), keeping="\n"))
    say(f"Wrote {output}")
