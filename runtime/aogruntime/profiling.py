"""Where a parse's time goes."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class Profile:
    """Give one to `Model.parse`, for one picture or many, and print it. Threads may share it."""

    def __init__(self) -> None:
        self.seconds = Counter[str]()
        """By the name of a step's value. The threads' times on a scan are added up."""
        self.rows = Counter[str]()
        """The hypotheses that each step made or checked."""
        self.work = Counter[tuple[str, int]]()
        """By name and level of the pyramid: counted operations, in the nanoseconds that they usually take."""
        self.megapixels = 0.0
        self._lock = threading.Lock()

    def add(self, name: str, seconds: float = 0, rows: int = 0, work: float = 0, level: int = 0) -> None:
        with self._lock:
            self.seconds[name] += seconds  # type: ignore[assignment]
            self.rows[name] += rows
            self.work[name, level] += round(work)

    def add_picture(self, megapixels: float) -> None:
        with self._lock:
            self.megapixels += megapixels

    def __str__(self) -> str:
        total, area = self.seconds.total() or 1, self.megapixels or 1
        width = max(map(len, ("step", *self.seconds))) + 2
        lines = [f"{'step':{width}}{'ms':>9}{'ms/MP':>8}{'share':>7}{'rows':>9}"]
        for name, seconds in (*self.seconds.most_common(), ("all", self.seconds.total())):
            figures = f"{1e3 * seconds:9.1f}{1e3 * seconds / area:8.1f}{seconds / total:7.0%}{self.rows[name] or '':>9}"
            lines.append(f"{name:{width}}{figures}".rstrip())
        return "\n".join(lines)


@contextmanager
def timed(profile: Profile | None, name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    if profile:
        profile.add(name, time.perf_counter() - started)
