"""How hot loops are compiled.

Kernels are serial and release the GIL, so that one thread pool can run them. numba's cache does not notice edits to
a callee in another file, so a kernel calls only kernels of its own file.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from aogruntime.kernel_cache import enable_caching

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and keep the machine code on disk. It must never meet NaN or infinity."""
    return _compiled(function, fastmath=True)


def nan_safe_kernel(function: Function) -> Function:
    return _compiled(function, fastmath={"contract", "arcp", "nsz"})


def _compiled(function: Function, fastmath: bool | set[str]) -> Function:
    compiled = numba.njit(nogil=True, fastmath=fastmath, error_model="numpy")(function)
    with suppress(RuntimeError):  # No folder is writable: compile in every process instead.
        enable_caching(compiled)
    return cast(Function, compiled)


@contextmanager
def on_first_compilation(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if, inside the block, a kernel is compiled and not read from the cache."""
    pending = [notify]

    def started(_: object) -> None:
        with suppress(IndexError):
            pending.pop()()

    listener = type("Notice", (event.Listener,), {"on_start": staticmethod(started), "on_end": lambda *_: None})
    with event.install_listener("numba:compile", listener()):
        yield
