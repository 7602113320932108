"""Many users, many threads and the model, measured in Rust by `probe`."""

import json
import os
import shutil
import statistics
import subprocess
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from .bench import Bench, Result, race, summary
from .corpus import Corpus
from .encoder import Encoder, Vectors
from .systems.ours import Mnemolog

PROBE = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target"))
PROBE /= "release/probe"
CACHE_BYTES = 256 << 20


def users(bench: Bench, count: int = 100_000) -> Result:
    """Resident memory while every user is asked once, and the time to open beside 100 users."""
    stores = {"few": filled(bench, 100, 20), "many": filled(bench, count, 20)}
    opens: dict[str, list[Any]] = {name: [] for name in stores}
    for _ in range(9):
        for name, store in stores.items():
            opens[name].append(_probe(bench, task="open", store=store))
    result: Result = {
        name: {step: summary([run[step] for run in runs]) for step in ("open", "first_recall")}
        for name, runs in opens.items()
    }
    visit = _probe(bench, task="visit", store=stores["many"], users=count, cache_bytes=CACHE_BYTES)
    return result | {"visit": visit, "users": count, "cache_bytes": CACHE_BYTES}


def threads(bench: Bench) -> Result:
    """Calls a second in all, on two users of 10,000 memories: the median of five runs."""
    layouts = {"one": [[0]], "threads": [[0, 1]], "processes": [[0], [1]]}
    result = {}
    for operation in ("recall", "remember"):
        rates: dict[str, list[float]] = {name: [] for name in layouts}
        for name in list(layouts) * 5:
            with bench.scratch(copy_of=filled(bench, 2, 10_000)) as store:
                os.sync()
                rates[name].append(_together(bench, store, operation, layouts[name]))
        result[operation] = {name: statistics.median(runs) for name, runs in rates.items()}
    return result


def model(bench: Bench) -> Result:
    """Our runtime beside onnxruntime, both on all cores and with tokenizing included."""
    corpus, encoder = bench.corpus(10_000), Encoder()
    queries, texts = corpus.queries[:200], [turn.spoken for turn in corpus.turns[:500]]
    ours, theirs = [], []
    for _ in range(3):
        ours.append(_probe(bench, task="embed", queries=len(queries), texts=len(texts)))
        alone = [_seconds(encoder, [query]) for query in queries]
        theirs.append({"queries": alone, "batch": _seconds(encoder, texts)})
        # Lets onnxruntime's threads stop spinning.
        time.sleep(0.5)
    result: Result = {
        name: {
            "query": summary([taken for run in runs for taken in run["queries"]]),
            "per_second": len(texts) / statistics.median(run["batch"] for run in runs),
        }
        for name, runs in {"mnemolog": ours, "onnxruntime": theirs}.items()
    }
    return result | {"load": summary([run["load"] for run in ours])}


def whole_call(bench: Bench) -> Result:
    """What an agent waits for: texts in, with the built-in model making every vector."""
    corpus = bench.corpus(10_000)
    with (
        bench.scratch(copy_of=bench.built("mnemolog", 10_000)) as folder,
        closing(Mnemolog(folder)) as small,
        closing(Mnemolog(bench.built("mnemolog", 100_000))) as large,
    ):
        result = race(
            {
                "recall-10k": lambda nth: small.search(corpus.queries[nth], None),
                "recall-100k": lambda nth: large.search(corpus.queries[nth], None),
            },
            400,
        )
        result |= race({"remember": lambda nth: small.user.remember(corpus.turns[nth].text)}, 400)
    with bench.scratch() as folder, closing(Mnemolog(folder)) as database:
        start, cpu = time.perf_counter(), time.process_time()
        database.load_only(corpus.turns[:2000], None)
        taken, cpu = time.perf_counter() - start, time.process_time() - cpu
    return result | {"import": {"per_second": 2000 / taken, "cores": cpu / taken}}


def load(bench: Bench, corpus: Corpus, store: Path) -> float:
    """The seconds that a bulk load takes with no Python in it."""
    with bench.scratch() as inputs:
        turns, vectors = inputs / "turns.json", inputs / "vectors"
        turns.write_text(json.dumps([vars(turn) for turn in corpus.turns], default=str))
        corpus.vectors.tofile(vectors)
        os.sync()
        return float(_probe(bench, task="load", store=store, turns=turns, vectors=vectors))


def filled(bench: Bench, users: int, memories: int) -> Path:
    """A store of so many users, which is kept."""
    store = bench.work / "databases" / f"users-{users}x{memories}"
    if not store.exists():
        partial = store.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        _probe(bench, task="fill", store=partial, users=users, memories=memories)
        partial.rename(store)
    return store


def _together(bench: Bench, store: Path, operation: str, processes: list[list[int]]) -> float:
    """Starts a process for each list of users, and lets them all go at once."""
    children = [
        subprocess.Popen(
            _command(bench, task="repeat", store=store, users=ids, operation=operation, seconds=1),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        for ids in processes
    ]
    for child in children:
        if not child.stdout or child.stdout.readline() != b"ready\n":
            raise RuntimeError("probe did not start")
    for child in children:
        if child.stdin:
            child.stdin.write(b"\n")
    return sum(float(child.communicate()[0]) for child in children)


def _probe(bench: Bench, **task: object) -> Any:
    return json.loads(subprocess.check_output(_command(bench, **task)))


def _command(bench: Bench, **task: object) -> list[str]:
    sample = bench.work / "sample.json"
    if not sample.exists():
        corpus = bench.corpus(10_000)
        texts = _embedded([turn.spoken for turn in corpus.turns], corpus.vectors)
        queries = _embedded(corpus.queries, corpus.query_vectors)
        sample.write_text(json.dumps({"texts": texts, "queries": queries}))
    return [str(PROBE), str(sample), json.dumps(task, default=str)]


def _embedded(texts: list[str], vectors: Vectors) -> list[dict[str, object]]:
    rounded = vectors.astype(float).round(6).tolist()
    return [{"text": text, "vector": vector} for text, vector in zip(texts, rounded, strict=True)]


def _seconds(encoder: Encoder, texts: list[str]) -> float:
    start = time.perf_counter()
    encoder.embed(texts)
    return time.perf_counter() - start
