import threading

import pytest

from aogruntime.workers import Workers


@pytest.mark.parametrize("threads", [1, 3])
def test_results_keep_their_order_and_errors_reach_the_caller(threads):
    with Workers(threads) as workers:
        assert workers.map(str, range(200)) == list(workers.stream(str, range(200))) == list(map(str, range(200)))
        with pytest.raises(IndexError):
            workers.map(([0] * 150).__getitem__, range(200))


def test_every_thread_takes_a_job():
    meeting = threading.Barrier(3, timeout=30)
    with Workers(3) as workers:
        assert sorted(workers.map(lambda _: meeting.wait(), range(3))) == [0, 1, 2]
