import os
import time
from pathlib import Path

import pytest

import mnemolog

# No library under test may report to its makers.
os.environ["MEM0_TELEMETRY"] = "False"
os.environ["LANGSMITH_TRACING"] = "false"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "memory"


@pytest.fixture(autouse=True)
def own_default_store(tmp_path, monkeypatch):
    monkeypatch.setenv("MNEMOLOG_STORE", str(tmp_path / "default"))


@pytest.fixture
def store(folder):
    """A store with no model and no thread, so that nothing happens unasked."""
    with mnemolog.Store(folder, embedder=None, background=False) as store:
        yield store


@pytest.fixture
def ana(store):
    return store.user("ana")


def any_file_contains(folder, text):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return any(text.encode() in path.read_bytes() for path in files)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return outcome


def texts(memories):
    return [memory.text for memory in memories]
