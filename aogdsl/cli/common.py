"""What the subcommands share."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from aogdsl.cli.plain import report as report
from aogdsl.cli.plain import say as say
from aogruntime.errors import AogError
from aogruntime.files import replacing

GrammarArgument = Annotated[
    str, typer.Argument(metavar="GRAMMAR", help="A .aog file, or a shipped name: face, car, junctions, rectangle.")
]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write to this file, not to standard output.")
]
ExternalOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME=RESULTS.json", help="Another detector's boxes, for `alpha external`.")
]
ThreadsOption = Annotated[int | None, typer.Option(min=1, max=1024, show_default="every core", help="Threads to use.")]


def refuse_to_overwrite(output: Path | None, inputs: Iterable[Path | str]) -> None:
    if output and output.is_file() and any(Path(path).exists() and output.samefile(path) for path in inputs):
        raise AogError(f"{output} is an input, and would be overwritten; choose another output")


@contextmanager
def results(output: Path | None) -> Iterator[Callable[[str], object]]:
    """A function that writes text to the file, or to standard output."""
    if output is None:
        yield lambda text: print(text, end="", flush=True)
    else:
        with replacing(output) as file:
            yield lambda text: file.write(text.encode(errors="backslashreplace"))


@contextmanager
def quick_start() -> Iterator[None]:
    """Round a command's imports. What they make lives to the end, so looking for garbage in it is wasted time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def explain_first_run() -> AbstractContextManager[None]:
    from aogruntime.kernels import on_first_compilation

    return on_first_compilation(
        lambda: say("Compiling the kernels for this processor. Later runs reuse them and start at once.")
    )


def named_files(options: list[str] | None) -> dict[str, Path]:
    """The values of `--external`."""
    named: dict[str, Path] = {}
    for option in options or ():
        name, _, path = option.partition("=")
        if not path or name in named:
            raise AogError(f"`--external` takes NAME=RESULTS.json, each name once, and not `{option}`")
        named[name] = Path(path).expanduser()
    return named
