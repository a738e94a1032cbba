"""Running jobs on a Dask cluster. Pictures travel with their jobs, so the workers need no shared disk."""

import functools
import logging
import operator
import pickle
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from importlib.metadata import version
from typing import Any, Self

from aogruntime.batch.jobs import Job, Outcome
from aogruntime.errors import AogError

_ADDRESS = re.compile(r"((tcp|tls|ws|wss|ucx)://)?([\w.-]+|\[[\w:.%]+\]):\d{1,5}")
_CONNECT_SECONDS = 10
_JOBS_FOR_A_THREAD = 4
_SECONDS_BETWEEN_COUNTS = 5


class Cluster:
    """A connection to a running scheduler. Only bytes pass through it, so it need not have aogdsl installed."""

    def __init__(self, address: str, notify: Callable[[str], None]) -> None:
        try:
            import distributed
        except ModuleNotFoundError:
            raise AogError('a cluster needs Dask: run `pip install ".[cluster]"` in the aogdsl folder') from None
        if not _ADDRESS.fullmatch(address):
            raise AogError(f"a cluster's address is its scheduler's, as in tcp://HOST:8786, and not `{address}`")
        for logger in ("distributed", "distributed.client"):  # They log tracebacks for what we report in a line.
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        self._address, self._notify = address, notify
        self._dask: Any = distributed
        try:
            self._client = self._dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise AogError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def stream(self, work: Callable[[Job], Outcome], jobs: Iterable[Job]) -> Iterator[tuple[Job, Outcome]]:
        """Results in the jobs' order. `work`, which holds the model, is sent once."""
        try:
            yield from self._stream(work, jobs)
        except (OSError, CancelledError, self._dask.client.ClosedClientError) as error:
            raise AogError(f"the cluster at {self._address} was lost: {error}") from None

    def _stream(self, work: Callable[[Job], Outcome], jobs: Iterable[Job]) -> Iterator[tuple[Job, Outcome]]:
        if not self._client.nthreads():
            self._notify(f"Waiting for a worker to join {self._address}")
        # As a task and not as scattered data, the scheduler can make it again when all who held it have died.
        shared = self._client.submit(pickle.loads, pickle.dumps(functools.partial(_run, work)), pure=False)
        self._check_worker(shared)
        running: deque[tuple[Job, Any]] = deque()
        counted, most = -float("inf"), 0
        for job in jobs:
            if time.monotonic() - counted > _SECONDS_BETWEEN_COUNTS:  # Workers come and go.
                counted, most = time.monotonic(), _JOBS_FOR_A_THREAD * sum(self._client.nthreads().values())
            running.append((job, self._client.submit(operator.call, shared, pickle.dumps(job), pure=False)))
            while len(running) > most:
                yield self._outcome(*running.popleft())
        while running:
            yield self._outcome(*running.popleft())

    def _check_worker(self, shared: Any) -> None:
        ours, theirs = version("aogdsl"), self._client.submit(version, "aogdsl", pure=False)
        if error := theirs.exception() or shared.exception():
            raise AogError(f"the cluster's workers cannot load the model; each needs aogdsl {ours}: {error}")
        if theirs.result() != ours:
            raise AogError(f"the cluster's workers have aogdsl {theirs.result()}, and need {ours}")

    def _outcome(self, job: Job, future: Any) -> tuple[Job, Outcome]:
        try:
            return job, pickle.loads(future.result())
        except self._dask.KilledWorker:
            return job, AogError(f"{job.name}: every worker that took it died, perhaps for lack of memory")
        except ImportError as error:
            raise AogError(f"a worker of the cluster lacks aogdsl or what it needs: {error}") from None


def _run(work: Callable[[Job], Outcome], job: bytes) -> bytes:
    return pickle.dumps(work(pickle.loads(job)))
