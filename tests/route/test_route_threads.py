"""NumPy's threads are the host program's too."""

import numpy  # noqa: F401
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from deixis.route.threads import one_thread


def threads():
    return {one["num_threads"] for one in threadpool_info() if one["internal_api"] == "openblas"}


@pytest.mark.skipif(not threads(), reason="this NumPy does not use OpenBLAS")
def test_the_last_of_overlapping_decisions_gives_the_threads_back():
    with threadpool_limits(2, "blas"):
        first, second = one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in threads()
        second.__exit__(None, None, None)
        assert threads() == {2}
