"""The look that all charts share. They are made without pyplot, so they touch no window and no global figure."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "aog",
    "text.parse_math": False,  # Users' names may hold dollar signs.
}


@contextmanager
def panels(count: int, columns: int = 3, size: tuple[float, float] = (3.6, 3)) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure of `count` panels, each of `size` inches. Save it inside the block, where the style holds."""
    columns = min(columns, count)
    rows = -(-count // columns)
    with matplotlib.rc_context(_STYLE):
        figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
        yield figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
