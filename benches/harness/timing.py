"""How calls are timed."""

import statistics
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

Result = dict[str, Any]
Call = Callable[[int], object]
"""Does the nth operation of a series."""
Name = TypeVar("Name")

ROUNDS = 10
PATIENCE = 60
"""The most seconds that a race spends, in all, on waiting for background work to end."""


def race(
    calls: Mapping[Name, Call], most: int, seconds: float = 2, warm_up: int = 100
) -> dict[Name, Result]:
    """Times each call up to `most` times, or for about `seconds`.

    The calls take turns in several rounds, so that a busy moment falls on all of them. A turn
    starts when the process is idle, so that one system's background work does not slow the next.
    """
    for call in calls.values():
        _turn(call, range(most, most + min(most, warm_up)), seconds / ROUNDS)
    times: dict[Name, list[float]] = {name: [] for name in calls}
    waited = 0.0
    for done in range(1, ROUNDS + 1):
        for name, call in calls.items():
            waited += _wait_until_idle(PATIENCE - waited)
            due = range(len(times[name]), most * done // ROUNDS)
            times[name] += _turn(call, due, seconds / ROUNDS)
    if waited >= PATIENCE:
        print("  warning: background work did not end, and may have slowed calls", file=sys.stderr)
    return {name: summary(taken) for name, taken in times.items()}


def race_groups(groups: Mapping[str, Mapping[str, Call]], most: int, seconds: float = 2) -> Result:
    """One race for all the groups' calls, so that their times can be compared."""
    calls = {(group, name): call for group, its in groups.items() for name, call in its.items()}
    times = race(calls, most, seconds)
    return {group: {name: times[group, name] for name in its} for group, its in groups.items()}


def summary(seconds: list[float]) -> Result:
    ms = sorted(1000 * taken for taken in seconds)
    result = {"median_ms": statistics.median(ms), "mean_ms": statistics.mean(ms), "calls": len(ms)}
    if len(ms) >= 100:
        result["p99_ms"] = ms[len(ms) * 99 // 100]
    return result


def _turn(call: Call, series: range, seconds: float) -> list[float]:
    times, deadline = [], time.perf_counter() + seconds
    for nth in series:
        start = time.perf_counter()
        call(nth)
        times.append(time.perf_counter() - start)
        if time.perf_counter() > deadline:
            break
    return times


def _wait_until_idle(seconds: float) -> float:
    """Waits up to `seconds` for our threads to use under a tenth of a core. Returns the wait."""
    start, step = time.perf_counter(), 0.02
    while (waited := time.perf_counter() - start) < seconds:
        used = time.process_time()
        time.sleep(step)
        if time.process_time() - used < step / 10:
            break
    return waited
