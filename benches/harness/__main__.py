"""Takes the measurements that are named, or all but the slow ones, and prints the report."""

import argparse
import multiprocessing
import sys
import time
from pathlib import Path

from . import chart, report
from .bench import Bench
from .measurements import SLOW, USUAL, take

DOCS = Path(__file__).parents[2] / "docs"


def main() -> None:
    given = _arguments()
    bench = Bench(given.data.resolve(), given.work.resolve(), given.trial)
    names = [] if given.report_only else given.names or USUAL
    failed = [name for name in names if not _measure(bench, name, given.timeout)]

    results = bench.results()
    print(report.markdown(results))
    if results.keys() >= chart.NEEDS:
        folder = DOCS if given.update_docs else bench.folder("results")
        (folder / "recall.svg").write_text(chart.svg(results))
    if given.update_docs:
        page = DOCS / "benchmarks.md"
        page.write_text(report.updated(page.read_text(encoding="utf-8"), results), encoding="utf-8")
    if earlier := bench.from_other_builds():
        print(f"measured with an earlier build: {' '.join(earlier)}", file=sys.stderr)
    if failed:
        sys.exit(f"failed: {' '.join(failed)}")


def _measure(bench: Bench, name: str, timeout: float | None) -> bool:
    """In a process of its own, so that neither a crash nor a stray thread reaches the others."""
    print(f"measuring {name}", file=sys.stderr)
    bench.discard(name)
    start = time.perf_counter()
    process = multiprocessing.get_context("spawn").Process(target=take, args=(bench, name))
    process.start()
    process.join(timeout)
    outcome = {0: "done", None: "out of time"}.get(process.exitcode, "failed")
    process.kill()
    process.join()
    bench.clear_scratch()
    print(f"  {outcome} after {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return outcome == "done"


def _arguments() -> argparse.Namespace:
    choices = f"{', '.join(USUAL)}; and only if named: {', '.join(SLOW)}"
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("data", type=Path, help="holds locomo/source.json and beam/source/")
    parser.add_argument("names", nargs="*", metavar="NAME", help=choices)
    parser.add_argument("--work", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--report-only", action="store_true", help="print the saved results")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="for each measurement")
    purpose = parser.add_mutually_exclusive_group()
    purpose.add_argument("--trial", action="store_true", help="check the harness on little data")
    purpose.add_argument("--update-docs", action="store_true", help="put the results in docs/")
    given = parser.parse_intermixed_args()
    if unknown := set(given.names) - {*USUAL, *SLOW}:
        parser.error(f"unknown: {', '.join(unknown)}; choose from {choices}")
    for path in ("locomo/source.json", "beam/source"):
        if not (given.data / path).exists():
            parser.error(f"{given.data / path} is missing; see docs/benchmarks.md")
    return given


if __name__ == "__main__":
    main()
