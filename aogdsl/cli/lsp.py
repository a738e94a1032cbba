"""`aog lsp`"""

from importlib.util import find_spec
from typing import Annotated

import typer

from aogruntime.errors import AogError


def lsp(
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True, help="Some editors always pass this.")] = True,
) -> None:
    """Run the language server, on standard input and output."""
    if not find_spec("pygls"):
        raise AogError(
            'the language server needs the `lsp` extra; in the project\'s folder, run `pip install ".[lsp]"`'
        )
    from aogdsl.lsp.server import server

    server.start_io()
