"""`aog compile`"""

from enum import StrEnum
from typing import Annotated

import typer

from aogdsl.cli.common import OutputOption, refuse_to_overwrite, results
from aogdsl.cli.subject import open_subject


class Stage(StrEnum):
    infer = "infer"
    train = "train"


class Format(StrEnum):
    text = "text"
    json = "json"
    dot = "dot"


def compile(
    subject: Annotated[
        str, typer.Argument(metavar="GRAMMAR|MODEL", help="A .aog file, a model file, or a shipped name.")
    ],
    stage: Annotated[Stage | None, typer.Option(show_default="both", help="Which plan to print.")] = None,
    format: Annotated[Format, typer.Option(help="How to print it.")] = Format.text,
    naive: Annotated[bool, typer.Option("--naive", help="Scan everything, and share and prune nothing.")] = False,
    tuned: Annotated[bool, typer.Option("--tuned", help="Take a shipped name for its model, not its grammar.")] = False,
    output: OutputOption = None,
) -> None:
    """Print the plans for training and for parsing. Those of a model are scheduled, and come with the reasons."""
    from aogdsl import compiler
    from aogdsl.compiler import printer
    from aogdsl.ir import Grammar
    from aogruntime.errors import AogError
    from aogruntime.wording import printable

    loaded, files = open_subject(subject, as_grammar=not tuned)
    refuse_to_overwrite(output, files)
    if not isinstance(loaded, Grammar) and naive:
        raise AogError(f"{subject}: `--naive` needs a grammar, and this is a model")
    if isinstance(loaded, Grammar) and tuned:
        raise AogError(f"{subject}: `--tuned` needs a model, and this is a grammar; `aog train` makes one")
    plan = compiler.compile(loaded, naive) if isinstance(loaded, Grammar) else loaded.plan
    render = {Format.text: printer.as_text, Format.json: printer.as_json, Format.dot: printer.as_dot}[format]
    text = render(plan, stage.value if stage else None)
    with results(output) as write:
        write(printable(text, keeping="\n"))
