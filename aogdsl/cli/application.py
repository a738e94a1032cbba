"""The subcommands, gathered for typer. A command is a function named like its module."""

import pkgutil
from importlib import import_module
from typing import Annotated

import typer

from aogdsl import cli
from aogdsl.cli.plain import PLAIN_COMMANDS

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in pkgutil.iter_modules(cli.__path__):
    if command := getattr(import_module(f"{cli.__name__}.{module.name}"), module.name, None):
        summary = " ".join(command.__doc__.split()).partition(". ")[0].rstrip(".") + "."  # Typer would cut it short.
        # The plain commands are here only to be listed in the help.
        app.command(module.name, short_help=summary)((lambda: None) if module.name in PLAIN_COMMANDS else command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"aogdsl {version('aogdsl')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Write an object's And-Or grammar, train it from labelled images, and parse pictures."""
