import os
import sys
import time
from pathlib import Path

import pytest

import mnemolog

# No library under test may report to its makers.
os.environ["MEM0_TELEMETRY"] = "False"
os.environ["LANGSMITH_TRACING"] = "false"
os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "true"
os.environ["OTEL_SDK_DISABLED"] = "true"
os.environ["CREWAI_DISABLE_TELEMETRY"] = "true"
os.environ["CREWAI_DISABLE_VERSION_CHECK"] = "true"
os.environ["CREWAI_TRACING_ENABLED"] = "false"
os.environ["CREWAI_TESTING"] = "true"

pytest.register_assert_rewrite("adapter_contract")

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a safe fork")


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
