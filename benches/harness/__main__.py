"""Takes the measurements that are named, or all of them, and prints the report."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import chart, native, prompting, report, searching, writing
from .bench import Bench, Result

MEASUREMENTS: dict[str, Callable[[Bench], Result]] = {
    "locomo": partial(searching.quality, name="locomo"),
    "beam": partial(searching.quality, name="beam"),
    "recall-10k": partial(searching.recall, size=10_000),
    "recall-100k": partial(searching.recall, size=100_000),
    "vectors": searching.nearest,
    "million": searching.million,
    "open": searching.first_recall,
    "write": writing.write,
    "erase": writing.erase,
    "load-10k": partial(writing.load, size=10_000),
    "load-100k": partial(writing.load, size=100_000),
    "model": native.model,
    "whole-call": native.whole_call,
    "threads": native.threads,
    "users": native.users,
    "context": prompting.context,
    "reminders": prompting.reminders,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("data", type=Path, help="holds locomo/source.json and beam/source/")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(MEASUREMENTS))
    parser.add_argument("--work", type=Path, required=True, help="for databases and results")
    parser.add_argument("--report-only", action="store_true", help="measure nothing anew")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.names) - set(MEASUREMENTS):
        parser.error(f"unknown: {', '.join(unknown)}; choose from {', '.join(MEASUREMENTS)}")
    for path in ("locomo/source.json", "beam/source"):
        if not (arguments.data / path).exists():
            parser.error(f"{arguments.data / path} is missing; see docs/benchmarks.md")

    bench = Bench(arguments.data.resolve(), arguments.work.resolve())
    bench.work.mkdir(parents=True, exist_ok=True)
    for name in [] if arguments.report_only else arguments.names or MEASUREMENTS:
        print(f"measuring {name}", file=sys.stderr)
        bench.save(name, MEASUREMENTS[name](bench))
    results = bench.results()
    print(report.markdown(results))
    if results.keys() >= chart.NEEDS:
        (bench.work / "results/recall.svg").write_text(chart.svg(results))


if __name__ == "__main__":
    main()
