"""The `aog` command. Each subcommand imports its machinery only when it runs."""

import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from aogdsl.cli.common import report
from aogruntime.errors import AogError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _, name, _ in pkgutil.iter_modules(__path__):  # A command is a function named like its module.
    if command := getattr(import_module(f"{__name__}.{name}"), name, None):
        app.command()(command)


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


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Our own pool does the parallel work. BLAS's threads would only spin beside it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(arguments, prog_name="aog")
    except (AogError, OSError) as error:
        report(error)
        sys.exit(2)
