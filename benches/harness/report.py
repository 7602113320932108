"""Turns results into the tables of docs/benchmarks.md."""

from collections.abc import Callable, Iterable, Iterator

from .bench import Result

NAMES = {
    "mnemolog": "mnemolog",
    "mnemolog-exact": "mnemolog, exact",
    "mnemolog-filtered": "mnemolog, 1% filter",
    "mnemolog-100k": "mnemolog at 100k",
    "mnemolog-rust": "mnemolog, from Rust",
    "bare": "A bare append and sync",
    "sqlite": "SQLite",
    "lance": "LanceDB",
    "lance-ivf": "LanceDB, IVF index",
    "chroma": "Chroma",
    "mem0": "mem0",
    "onnxruntime": "onnxruntime",
}

Column = tuple[str, Result | None, str]
"""A heading, a result with an entry for each system, and which of an entry's figures to show."""


def number(value: float) -> str:
    """Three significant digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


def ms(value: float) -> str:
    return f"{number(value)} ms"


FORMS: dict[str, Callable[[float], str]] = {
    "median_ms": ms,
    "mean_ms": ms,
    "p99_ms": ms,
    "recall": "{:.3f}".format,
    "overlap": "{:.3f}".format,
    "per_second": number,
    "bytes_each": "{:,.0f}".format,
    "readable": str,
}


def markdown(results: dict[str, Result]) -> str:
    return "\n".join(f"## {title}\n\n{table}" for title, table in tables(results) if table)


def tables(results: dict[str, Result]) -> Iterator[tuple[str, str]]:
    get, million, model = results.get, results.get("million", {}), results.get("model", {})
    by_system: dict[str, list[Column]] = {
        "Recall@10": [("LoCoMo", get("locomo"), "recall"), ("BEAM", get("beam"), "recall")],
        "Recall time": [
            ("10k", get("recall-10k"), "median_ms"),
            ("p99", get("recall-10k"), "p99_ms"),
            ("100k", get("recall-100k"), "median_ms"),
            ("p99", get("recall-100k"), "p99_ms"),
            ("Open and first recall, 100k", get("open"), "median_ms"),
        ],
        "Vectors alone": [
            ("100k", get("vectors"), "median_ms"),
            ("Share of the exact top 10", get("vectors"), "overlap"),
        ],
        "A million memories": [
            ("Recall", million.get("recall"), "median_ms"),
            ("p99", million.get("recall"), "p99_ms"),
            ("Vectors alone", million.get("vectors"), "median_ms"),
            ("Share of the exact top 10", million.get("vectors"), "overlap"),
        ],
        "One write, one erasure": [
            ("Write", get("write"), "median_ms"),
            ("Mean", get("write"), "mean_ms"),
            ("Erase", get("erase"), "median_ms"),
            ("Erased texts still readable, of 40", get("erase"), "readable"),
        ],
        "Bulk load and size": [
            ("Memories a second, 10k", get("load-10k"), "per_second"),
            ("Memories a second, 100k", get("load-100k"), "per_second"),
            ("Bytes a memory, 10k", get("load-10k"), "bytes_each"),
            ("Bytes a memory, 100k", get("load-100k"), "bytes_each"),
        ],
        "The model": [
            ("One query", {k: v["query"] for k, v in model.items() if k in NAMES}, "median_ms"),
            ("Texts a second in a batch", model, "per_second"),
        ],
    }
    for title, columns in by_system.items():
        yield title, _by_system(columns)
    for title, name, table in [
        ("The whole call", "whole-call", _whole_call),
        ("Threads", "threads", _threads),
        ("Many users", "users", _users),
        ("A context", "context", _context),
        ("Due reminders", "reminders", _reminders),
    ]:
        yield title, table(results[name]) if name in results else ""


def _by_system(columns: list[Column]) -> str:
    present = [(heading, result, figure) for heading, result, figure in columns if result]
    rows = [
        [name]
        + [
            FORMS[figure](result[kind][figure]) if figure in result.get(kind, {}) else ""
            for _, result, figure in present
        ]
        for kind, name in NAMES.items()
        if any(kind in result for _, result, _ in present)
    ]
    return _table(["", *(heading for heading, _, _ in present)], rows) if rows else ""


def _whole_call(result: Result) -> str:
    calls = {"recall-10k": "Recall, 10k", "recall-100k": "Recall, 100k", "remember": "One write"}
    rows = [[name, ms(result[call]["median_ms"])] for call, name in calls.items()]
    rate, cores = number(result["import"]["per_second"]), result["import"]["cores"]
    rows.append(["Loading 2,000 turns", f"{rate} a second, on {cores:.2f} cores"])
    return _table(["With the built-in model", ""], rows)


def _threads(result: Result) -> str:
    rows = [[f"`{call}`", *map(number, rates.values())] for call, rates in result.items()]
    return _table(["Calls a second", "One thread", "Two threads", "Two processes"], rows)


def _users(result: Result) -> str:
    def times(step: str) -> list[str]:
        return [ms(result[store][step]["median_ms"]) for store in ("few", "many")]

    def mib(size: int) -> str:
        return f"{size / 2**20:.0f} MiB"

    visit = result["visit"]
    rows = [
        ["Open the store", *times("open")],
        ["Open it and recall once", *times("first_recall")],
        ["Resident: the model", "", mib(visit["model_bytes"])],
        [
            f"Resident: the rest, capped at {mib(result['cache_bytes'])}",
            "",
            mib(visit["store_bytes"]),
        ],
    ]
    return _table(["", "100 users", f"{result['users']:,} users"], rows)


def _context(result: Result) -> str:
    times = [ms(result[call]["median_ms"]) for call in ("context", "recall")]
    row = [f"{result['budget']:,}", f"{result['evidence']:.3f}", *times]
    return _table(["Tokens", "Share of LoCoMo's evidence", "Context", "Recall"], [row])


def _reminders(result: Result) -> str:
    times = [ms(result["take_ms"]), ms(result["idle"]["median_ms"])]
    row = [f"{result['users']:,}", str(result["taken"]), *times]
    return _table(["Users with a reminder", "Due", "Taking those", "A look with none due"], [row])


def _table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---", *["--:"] * (len(headings) - 1)], *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
