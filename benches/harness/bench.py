"""The folders that measurements work in, and the way that calls are timed."""

import json
import shutil
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import corpus
from .systems import System, system

Result = dict[str, Any]
Call = Callable[[int], object]
"""Does the nth operation of a series."""

ROUNDS = 10


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path

    def corpus(self, size: int) -> corpus.Corpus:
        return corpus.load(self.data, self.work, size)

    def built(self, kind: str, size: int) -> Path:
        """The folder of a loaded database, which is kept until that system's version changes."""
        folder = self.work / "databases" / f"{kind}-{size}"
        stamp, version = folder.with_suffix(".version"), system(kind).build()
        if not stamp.exists() or stamp.read_text() != version:
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            memories = self.corpus(size)
            with closing(system(kind)(folder)) as database:
                database.load(memories.turns, memories.vectors)
                database.settle()
            stamp.write_text(version)
        return folder

    def opened(self, kind: str, size: int) -> closing[System]:
        return closing(system(kind)(self.built(kind, size)))

    @contextmanager
    def scratch(self, copy_of: Path | None = None) -> Iterator[Path]:
        """A folder on the same disk as the rest, since a temporary one may be in memory."""
        with TemporaryDirectory(dir=self.work) as folder:
            if copy_of:
                shutil.copytree(copy_of, folder, dirs_exist_ok=True)
            yield Path(folder)

    def save(self, name: str, result: Result) -> None:
        (self.work / "results").mkdir(exist_ok=True)
        (self.work / "results" / f"{name}.json").write_text(json.dumps(result, indent=1) + "\n")

    def results(self) -> dict[str, Result]:
        paths = (self.work / "results").glob("*.json")
        return {path.stem: json.loads(path.read_text()) for path in paths}


def race(calls: Mapping[str, Call], most: int, seconds: float = 4, warm_up: int = 5) -> Result:
    """Times each call up to `most` times, or for about `seconds`.

    The calls take turns in several rounds, so that a busy moment falls on all of them.
    """
    times: dict[str, list[float]] = {name: [] for name in calls}
    for call in calls.values():
        for nth in range(warm_up):
            call(most + nth)
    for done in range(1, ROUNDS + 1):
        for name, call in calls.items():
            deadline = time.perf_counter() + seconds / ROUNDS
            while len(times[name]) < most * done // ROUNDS and time.perf_counter() < deadline:
                nth = len(times[name])
                start = time.perf_counter()
                call(nth)
                times[name].append(time.perf_counter() - start)
    return {name: summary(taken) for name, taken in times.items()}


def summary(seconds: list[float]) -> Result:
    ms = sorted(1000 * taken for taken in seconds)
    result = {"median_ms": statistics.median(ms), "mean_ms": statistics.mean(ms), "calls": len(ms)}
    if len(ms) >= 100:
        result["p99_ms"] = ms[len(ms) * 99 // 100]
    return result
