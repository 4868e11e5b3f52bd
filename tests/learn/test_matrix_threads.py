"""Training uses one thread for small matrix products, and leaves the setting as it found it."""

from contextlib import ExitStack

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import circuitnet as cn
from circuitnet.learn.matrix_threads import matrix_threads


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2, "blas"):
        if threads() != {2}:
            pytest.skip("this BLAS does not let its threads be set")
        yield


def test_a_small_network_trains_on_one_thread_and_the_setting_comes_back():
    seen = []
    cn.learn.mlp([[0], [1]], [1, 0], epochs=1, callback=lambda _: seen.append(threads()))
    assert (seen, threads()) == ([{1}], {2})


def test_a_large_network_keeps_the_threads():
    with matrix_threads(256, 784 * 1024):
        assert threads() == {2}


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_the_setting_comes_back_after_an_error(error):
    with pytest.raises(error), matrix_threads(1, 1):
        raise error
    assert threads() == {2}


def test_blocks_that_overlap_leave_the_setting_as_it_was():
    """As with fits on two threads, of which the first to begin is the first to end."""
    with ExitStack() as first, ExitStack() as second:
        first.enter_context(matrix_threads(1, 1))
        second.enter_context(matrix_threads(1, 1))
        first.close()
    assert threads() == {2}
