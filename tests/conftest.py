"""Fixtures that find what the tests need from outside, and skip visibly where it is missing."""

import gc
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "unix(feature): the test needs something that Windows lacks")


def pytest_runtest_setup(item):
    if sys.platform == "win32" and (mark := item.get_closest_marker("unix")):
        pytest.skip(f"Windows has no {mark.args[0]}")


def pytest_collection_finish():
    # The modules and the tests last to the end, so the collector need not keep looking at them.
    gc.freeze()
    # Importing vcdvcd makes a broken pipe fatal, and some tests break one on purpose.
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)


@pytest.fixture(scope="session")
def corpus():
    """The folder of public benchmark netlists."""
    folder = os.environ.get("CIRCUITNET_CORPUS")
    if not folder:
        pytest.skip("set CIRCUITNET_CORPUS to the folder of public netlists")
    return Path(folder)


@pytest.fixture(scope="session")
def program():
    """`program("yosys")` is the path of an outside oracle."""

    def find(*names):
        found = next(filter(None, map(shutil.which, names)), None)
        return found or pytest.skip(f"{names[0]} is not installed")

    return find


@pytest.fixture
def ctrl_c_works():
    """A job that a shell starts in the background ignores Ctrl-C, and so do its children."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
