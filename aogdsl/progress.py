"""Progress on standard error: bars on a terminal, and in a log a line now and then."""

import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

_SECONDS_BETWEEN_LINES = 10


class Progress:
    """Call it with the task in hand and the share of it that is done."""

    def __init__(self, shown: bool = True) -> None:
        self._shown = shown
        self._started = self._last_line = time.monotonic()
        self._bars: rich.progress.Progress | None = None
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def __enter__(self) -> Self:
        if self._shown and sys.stderr.isatty():
            from rich import console, progress

            columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
            name = progress.TextColumn("{task.description}", markup=False)
            left = progress.TimeRemainingColumn(compact=True)
            terminal = console.Console(stderr=True, soft_wrap=True)  # A message's path stays in one piece.
            self._bars = progress.Progress(name, *columns, left, console=terminal, redirect_stdout=False)
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars:
            self._bars.stop()

    def __call__(self, task: str, done: float) -> None:
        now = time.monotonic()
        if self._bars:
            if task not in self._tasks:
                self._tasks[task] = self._bars.add_task(task, total=1)
            self._bars.update(self._tasks[task], completed=done)
        elif self._shown and (done >= 1 or now - self._last_line >= _SECONDS_BETWEEN_LINES):
            self._last_line = now
            minutes, seconds = divmod(int(now - self._started), 60)
            print(f"[{minutes}:{seconds:02}] {task}: {done:.0%}", file=sys.stderr, flush=True)
