"""The `aog` command. Each subcommand imports its machinery only when it runs."""

import atexit
import gc
import io
import os
import sys
import warnings
from importlib import import_module

from aogdsl.cli.plain import PLAIN_COMMANDS, report
from aogruntime.errors import AogError


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Our own pool does the parallel work. BLAS's threads would only spin beside it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    is_whole_process, arguments = arguments is None, sys.argv[1:] if arguments is None else arguments
    try:
        if arguments and (name := arguments[0]) in PLAIN_COMMANDS:
            if (
                is_whole_process
            ):  # These are short. Looking for garbage, now or at exit, would be a fifth of their time.
                gc.disable()
                atexit.register(gc.freeze)
            sys.exit(getattr(import_module(f"{__name__}.{name}"), name)(arguments[1:]))
        from aogdsl.cli.application import app

        if is_whole_process:  # `kill` then ends a command as Ctrl-C does, and leaves no draft of an output behind.
            import signal

            signal.signal(signal.SIGTERM, signal.default_int_handler)
        warnings.filterwarnings("ignore", module="PIL")  # What is wrong with a picture gets our own message.
        app(arguments, prog_name="aog")
    except (AogError, OSError) as error:
        report(error)
        sys.exit(2)
