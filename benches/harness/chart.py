"""The README's chart: how much each system finds, and how long it takes."""

from collections.abc import Iterator

from .tables import FORMS, NAMES
from .timing import Result

PANELS = [
    ("locomo", "recall", "Evidence found", "Recall@10 on LoCoMo; more is better"),
    ("recall-10k", "median_ms", "Time, 10,000 memories", "Median recall, text in; less is better"),
    (
        "recall-100k",
        "median_ms",
        "Time, 100,000 memories",
        "Median recall, text in; less is better",
    ),
]
NEEDS = {"quality", *(name for name, *_ in PANELS)}
ROWS = {
    "mnemolog": "words and vectors",
    "sqlite": "FTS5 and sqlite-vec",
    "lance": "hybrid query",
    "lance-ivf": "hybrid query",
    "zvec": "hybrid query",
    "chroma": "vectors only",
    "faiss": "vectors only",
    "mem0": "vectors only",
}

LEFT, TOP, PANEL, BAR, ROW = 160, 64, 240, 150, 38
OURS, PEERS, INK, FAINT = "#0b6bcb", "#a9b2bd", "#1f2328", "#59636e"


def svg(results: dict[str, Result]) -> str:
    width, height = LEFT + PANEL * len(PANELS), TOP + ROW * len(ROWS) + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" role="img">',
        "<title>Recall quality and time of mnemolog and its peers</title>",
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
    ]
    for row, (kind, how) in enumerate(ROWS.items()):
        y = TOP + ROW * row
        parts += [_text(16, y + 11, NAMES[kind], bold=row == 0), _note(16, y + 25, how)]
    # Text in throughout. The peers' vectors are the ones that their model makes.
    shown = {name: results[name]["text"] for name in ("recall-10k", "recall-100k")}
    shown["locomo"] = results["locomo"] | {
        "mnemolog": results["quality"]["locomo"]["mnemolog-text"]
    }
    for place, (name, figure, title, note) in enumerate(PANELS):
        x = LEFT + PANEL * place
        parts += [_text(x, 28, title, bold=True), _note(x, 45, note)]
        parts += _bars(x, shown[name], figure)
    return "\n".join([*parts, "</svg>\n"])


def _bars(x: int, result: Result, figure: str) -> Iterator[str]:
    longest = max(result[kind][figure] for kind in ROWS if kind in result)
    for row, kind in enumerate(ROWS):
        y = TOP + ROW * row
        if kind not in result:
            yield _note(x, y + 17, "not run")
            continue
        value, ours = result[kind][figure], kind == "mnemolog"
        length = max(1.0, BAR * value / longest)
        fill = OURS if ours else PEERS
        yield f'<rect x="{x}" y="{y + 2}" width="{length:.1f}" height="22" fill="{fill}"/>'
        yield _text(x + length + 6, y + 18, FORMS[figure](value), bold=ours)


def _text(x: float, y: float, words: str, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:.0f}" y="{y}" font-size="14" fill="{INK}"{weight}>{words}</text>'


def _note(x: float, y: float, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y}" font-size="11" fill="{FAINT}">{words}</text>'
