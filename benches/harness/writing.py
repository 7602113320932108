"""What it costs to write and to erase."""

import os
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np

from . import native
from .bench import Bench, Call, Result, race, summary
from .corpus import Corpus
from .systems import System, files, system

SIZES = [10_000, 100_000]
PEERS = ["sqlite", "lance", "chroma", "mem0"]


def write(bench: Bench) -> Result:
    """One turn a call, beside appending the same text and vector to an open file and syncing it."""
    corpus = bench.corpus(SIZES[0])
    with ExitStack() as stack:
        folder = stack.enter_context(bench.scratch())
        file = stack.enter_context((folder / "bare").open("ab", buffering=0))
        sync = getattr(os, "fdatasync", os.fsync)

        def append(nth: int) -> None:
            file.write(corpus.turns[nth].spoken.encode() + corpus.vectors[nth].tobytes())
            sync(file.fileno())

        calls: dict[str, Call] = {"bare": append}
        for name, database in _copies(bench, stack).items():
            calls[name] = _adding(database, corpus)
        return race(calls, 4000, seconds=2)


def erase(bench: Bench) -> Result:
    """One turn a call, and how many of the erased texts can still be read in the files."""
    # Long turns among the first 10,000, which every copy has and no other text contains.
    turns = [turn for turn in bench.corpus(SIZES[0]).turns if len(turn.text) > 150]
    erased = turns[:: len(turns) // 40][:40]
    with ExitStack() as stack:
        databases, texts = _copies(bench, stack), [turn.text for turn in erased]
        for name, database in databases.items():
            if database.readable(texts) != len(texts):
                raise RuntimeError(f"the check cannot see the texts that {name} holds")

        def erasing(database: System) -> Call:
            return lambda nth: database.erase(erased[nth].key)

        calls = {name: erasing(database) for name, database in databases.items()}
        result = race(calls, len(erased), seconds=600, warm_up=0)
        for name, database in databases.items():
            result[name]["readable"] = database.readable(texts)
        return result


def load(bench: Bench, size: int) -> Result:
    """The median of three loads into an empty folder, until the database is indexed and closed."""
    corpus = bench.corpus(size)
    quick = ["mnemolog", "mnemolog-rust", "sqlite", "lance"]
    slow = ["chroma", "mem0"] if size <= 10_000 else []
    times: dict[str, list[float]] = {kind: [] for kind in quick + slow}
    sizes = {}
    for kind in quick * 3 + slow:
        with bench.scratch() as folder:
            if kind == "mnemolog-rust":
                times[kind].append(native.load(bench, corpus, folder))
            else:
                times[kind].append(_timed_load(system(kind), corpus, folder))
            sizes[kind] = sum(path.stat().st_size for path in files(folder))
    return {
        kind: {"per_second": size / np.median(taken), "bytes_each": sizes[kind] / size}
        | summary(taken)
        for kind, taken in times.items()
    }


def _timed_load(make: type[System], corpus: Corpus, folder: Path) -> float:
    os.sync()
    start = time.perf_counter()
    with closing(make(folder)) as database:
        database.load_only(corpus.turns, corpus.vectors)
    return time.perf_counter() - start


def _copies(bench: Bench, stack: ExitStack) -> dict[str, System]:
    """Ours at both sizes and the peers at the smaller, each in a folder that is thrown away."""
    wanted = {"mnemolog": ("mnemolog", SIZES[0]), "mnemolog-100k": ("mnemolog", SIZES[1])}
    wanted |= {kind: (kind, SIZES[0]) for kind in PEERS}
    databases = {}
    for name, (kind, size) in wanted.items():
        folder = stack.enter_context(bench.scratch(copy_of=bench.built(kind, size)))
        databases[name] = stack.enter_context(closing(system(kind)(folder)))
    os.sync()
    return databases


def _adding(database: System, corpus: Corpus) -> Call:
    later = timedelta(days=701)
    turns = [
        replace(turn, key=f"new{turn.key}", session=f"new{turn.session}", at=turn.at + later)
        for turn in corpus.turns
    ]
    return lambda nth: database.add(turns[nth], corpus.vectors[nth])
