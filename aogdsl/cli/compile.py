"""`aog compile`"""

from enum import StrEnum
from typing import Annotated

import typer

from aogdsl.cli.common import GrammarArgument, OutputOption, refuse_to_overwrite, results


class Stage(StrEnum):
    infer = "infer"
    train = "train"


class Format(StrEnum):
    text = "text"
    json = "json"
    dot = "dot"


def compile(
    grammar: GrammarArgument,
    stage: Annotated[Stage | None, typer.Option(show_default="both", help="Which plan to print.")] = None,
    format: Annotated[Format, typer.Option(help="How to print it.")] = Format.text,
    naive: Annotated[bool, typer.Option("--naive", help="Scan everything, and share and prune nothing.")] = False,
    output: OutputOption = None,
) -> None:
    """Print a grammar's plans for training and for parsing."""
    from aogdsl import compiler
    from aogdsl.compiler import printer
    from aogdsl.ir.loading import load

    loaded = load(grammar)
    refuse_to_overwrite(output, (source.path for source in loaded.sources))
    render = {Format.text: printer.as_text, Format.json: printer.as_json, Format.dot: printer.as_dot}[format]
    text = render(compiler.compile(loaded, naive), stage.value if stage else None)
    with results(output) as write:
        write(text)
