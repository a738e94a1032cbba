"""The argument of the commands that take either a grammar or a model."""

import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aogdsl import shipped

if TYPE_CHECKING:
    from aogdsl.ir import Grammar
    from aogruntime.model import Model

SubjectArgument = Annotated[
    str, typer.Argument(metavar="GRAMMAR|MODEL", help="A .aog file, a model file, or the name of a shipped model.")
]
GrammarOption = Annotated[bool, typer.Option("--grammar", help="Take a shipped name for its grammar, not its model.")]


def looks_like_model(path: Path) -> bool:
    return path.suffix.lower() == ".aogm" or (path.is_file() and zipfile.is_zipfile(path))


def open_subject(name: str, as_grammar: bool) -> "tuple[Grammar | Model, list[Path]]":
    """The grammar or the model, and the files that it was read from, its own first."""
    path = shipped.locate(name, ".aogm" if not as_grammar and name in shipped.by_name(".aogm") else ".aog")
    if looks_like_model(path):
        from aogdsl.models import load_model

        return load_model(path), [path]
    from aogdsl.ir.loading import load

    grammar = load(path)
    return grammar, [Path(source.path) for source in grammar.sources]
