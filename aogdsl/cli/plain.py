"""What the commands that run on every save share. They use argparse, since loading typer takes as long as a lint."""

import sys
from pathlib import Path

from aogdsl import shipped
from aogdsl.diagnostics import GrammarError
from aogruntime.errors import AogError
from aogruntime.wording import printable

PLAIN_COMMANDS = ("lint", "fmt")


def say(message: str) -> None:
    print(printable(message, keeping="\n"), file=sys.stderr, flush=True)


def report(error: Exception) -> None:
    say(str(error) if isinstance(error, GrammarError) else f"error: {error}")


def grammar_files(paths: list[str]) -> list[Path]:
    """Each file once, from files, folders and shipped names."""
    found = []
    for path in paths:
        if not Path(path).is_dir():
            found.append(shipped.locate(path, ".aog"))
            continue
        from aogruntime.files import find_files

        if not (inside := find_files(Path(path), {".aog"})):
            raise AogError(f"{path}: there is no .aog file in this folder")
        found += inside
    return list({file.resolve(): file for file in found}.values())


def rewrite(path: Path, text: str) -> None:
    from aogruntime.files import replacing

    with replacing(path) as file:
        file.write(text.encode())
