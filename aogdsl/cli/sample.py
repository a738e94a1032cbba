"""`aog sample`"""

import re
from pathlib import Path
from typing import Annotated

import typer

from aogdsl.cli.common import explain_first_run, say
from aogdsl.cli.subject import GrammarOption, SubjectArgument, open_subject
from aogruntime.errors import AogError
from aogruntime.wording import counted


def sample(
    subject: SubjectArgument,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", show_default="as in cat-samples", help="The folder to write."),
    ] = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="How many pictures.")] = 40,
    objects: Annotated[int, typer.Option(help="How many objects in each, as far as there is room.")] = 2,
    size: Annotated[str, typer.Option(metavar="WxH", help="The pictures' width and height.")] = "480x360",
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same pictures.")] = 0,
    grammar: GrammarOption = False,
) -> None:
    """Draw random parse graphs, and render them as pictures with COCO labels."""
    if not (sides := re.fullmatch(r"(\d{1,9})[xX](\d{1,9})", size)):
        raise AogError(f"--size is a width and a height in pixels, such as 640x480, not `{size}`")
    loaded, files = open_subject(subject, grammar)

    from aogdsl import sampling

    with explain_first_run():
        samples = sampling.sample(loaded, count, seed=seed, size=(int(sides[1]), int(sides[2])), objects=objects)
        labels = samples.save(output or f"{files[0].stem}-samples", progress=True)
    say(f"Drew {counted(count, 'picture')} in {labels.parent}")
    print(labels)
