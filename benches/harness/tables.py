"""The names of the systems, the form of each figure, and Markdown tables of them."""

from collections.abc import Callable, Iterable

from .timing import Result

OURS = {
    "mnemolog": "mnemolog",
    "mnemolog-text": "mnemolog, text in",
    "mnemolog-words": "mnemolog, no model",
    "mnemolog-transformer": "mnemolog, the transformer in every call",
    "mnemolog-exact": "mnemolog, exact",
    "mnemolog-filtered": "mnemolog, 1% filter",
    "mnemolog-100k": "mnemolog at 100k",
    "mnemolog-rust": "mnemolog, from Rust",
}
PEERS = {
    "sqlite": "SQLite",
    "lance": "LanceDB",
    "lance-ivf": "LanceDB, IVF index",
    "zvec": "zvec",
    "chroma": "Chroma",
    "faiss": "Faiss",
    "mem0": "mem0",
    "onnxruntime": "onnxruntime",
}
NAMES = OURS | {"bare": "A bare append and sync"} | PEERS
DATA_SETS = {"locomo": "LoCoMo", "beam": "BEAM", "longmemeval": "LongMemEval"}

Column = tuple[str, Result, str]
"""A heading, a result with an entry for each system, and which of an entry's figures to show."""


def number(value: float) -> str:
    """Three significant digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


def ms(value: float) -> str:
    return f"{number(value)} ms" if value < 1000 else f"{number(value / 1000)} s"


FORMS: dict[str, Callable[[float], str]] = {
    "median_ms": ms,
    "mean_ms": ms,
    "p99_ms": ms,
    "recall": "{:.3f}".format,
    "overlap": "{:.3f}".format,
    "per_second": number,
    "bytes_each": "{:,.0f}".format,
    "peak_bytes": lambda size: f"{number(size / 1e6)} MB",
    "readable": str,
}


def by_system(columns: list[Column]) -> str:
    """Leaves out the rows and columns that have no figure."""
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
    return table(["", *(heading for heading, _, _ in present)], rows) if rows else ""


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---", *["--:"] * (len(headings) - 1)], *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
