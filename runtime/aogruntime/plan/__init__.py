"""The plan: the only contract between the compiler and the runtime. Plain data, with no numerics.

`Plan` loads on first use: the linter reads only the tables here, and building every step's class would slow it.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aogruntime.plan.whole import Plan as Plan


def __getattr__(name: str) -> object:
    if name != "Plan":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from aogruntime.plan.whole import Plan

    return Plan
