"""Reading kernels from numba's cache without preparing its compiler, which would be a third of a short run."""

from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _QuickCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import every implementation that it has, and scipy. Machine code needs only the runtime."""
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except OSError:
            return None


def enable_caching(compiled: Any) -> None:
    """Raises `RuntimeError` if no folder is writable. A numba with other internals keeps its own, slower way."""
    if hasattr(compiled, "_cache") and hasattr(FunctionCache, "_load_overload"):
        compiled._cache = _QuickCache(compiled.py_func)
    else:
        compiled.enable_caching()
