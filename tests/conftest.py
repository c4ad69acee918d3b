"""These tests drive the binary that $SPOOR names."""

import os
import shutil
import threading

import pytest


@pytest.fixture(scope="session")
def binary():
    found = shutil.which(os.environ.get("SPOOR", ""))
    if not found:
        pytest.fail("set SPOOR to the path of a spoor binary")
    return os.path.abspath(found)


@pytest.fixture
def gate():
    """A step at which the model waits, until the test sets it or ends."""
    event = threading.Event()
    yield event
    event.set()
