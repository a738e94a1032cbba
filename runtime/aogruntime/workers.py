"""The one thread pool under which kernels run."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

from aogruntime.arrays import Array
from aogruntime.errors import AogError

Job = TypeVar("Job")
Result = TypeVar("Result")
_WAKING = 300_000  # Nanoseconds to hand work to a sleeping thread and get it back.


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Maps a function over jobs in order, so that the number of threads changes no result.

    Leaving the `with` block ends the threads; none lingers to upset a later fork.
    """

    def __init__(self, threads: int | None = 1) -> None:
        self.threads = available_cores() if threads is None else threads
        if self.threads < 1:
            raise AogError(f"threads must be at least 1, not {threads}")
        self._pool = ThreadPoolExecutor(self.threads) if self.threads > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
        """The caller works too, and each thread takes its next job itself: futures cost more than small jobs do."""
        jobs = list(jobs)
        if self._pool is None or len(jobs) < 2:
            return list(map(work, jobs))
        waiting, results = deque(enumerate(jobs)), dict[int, Result]()

        def drain() -> None:
            try:
                while True:
                    try:
                        number, job = waiting.popleft()
                    except IndexError:
                        return
                    results[number] = work(job)
            finally:
                waiting.clear()  # After an error, the others stop too.

        helpers = [self._pool.submit(drain) for _ in range(min(self.threads, len(jobs)) - 1)]
        drain()
        for helper in helpers:
            helper.result()
        return [results[number] for number in range(len(jobs))]

    def shares(self, rows: Array, work: float, most: int) -> list[Array]:
        """`rows` in runs of at `most`: one for each thread, if at `work` nanoseconds a row they are worth it."""
        runs = max(min(self.threads, int(len(rows) * work / _WAKING)), -(-len(rows) // most), 1)
        length = max(-(-len(rows) // runs), 1)
        return [rows[first : first + length] for first in range(0, len(rows), length)]

    def stream(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Like `map`, but only a few results wait in memory."""
        if self._pool is None:
            yield from map(work, jobs)
            return
        running: deque[Future[Result]] = deque()
        for job in jobs:
            running.append(self._pool.submit(work, job))
            if len(running) > 4 * self.threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


SERIAL = Workers(1)
