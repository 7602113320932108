"""Many users, many threads and the model, measured in Rust by `probe`."""

import json
import os
import statistics
import subprocess
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from .bench import Bench
from .corpus import Corpus
from .encoder import Encoder, Vectors, fastest_encoder
from .searching import asking
from .systems.ours import Transformer
from .timing import Result, race, summary


def users(bench: Bench, count: int, cache_bytes: int) -> Result:
    """Resident memory while every user is asked once, and the time to open beside 100 users."""
    count = bench.scaled(count)
    stores = {"few": filled(bench, bench.scaled(100), 20), "many": filled(bench, count, 20)}
    opens: dict[str, list[Any]] = {name: [] for name in stores}
    for _ in range(bench.scaled(5)):
        for name, store in stores.items():
            opens[name].append(_probe(bench, task="open", store=store))
    result: Result = {
        name: {step: summary([run[step] for run in runs]) for step in ("open", "first_recall")}
        for name, runs in opens.items()
    }
    visit = _probe(bench, task="visit", store=stores["many"], users=count, cache_bytes=cache_bytes)
    return result | {"visit": visit, "users": count, "cache_bytes": cache_bytes}


def threads(bench: Bench) -> Result:
    """Calls a second in all, on two users of 10,000 memories: the median of three runs."""
    layouts = {"one": [[0]], "threads": [[0, 1]], "processes": [[0], [1]]}
    result = {}
    for operation in ("recall", "remember"):
        rates: dict[str, list[float]] = {name: [] for name in layouts}
        for name in list(layouts) * bench.scaled(3):
            with bench.scratch(copy_of=filled(bench, 2, bench.scaled(10_000))) as store:
                os.sync()
                rates[name].append(_together(bench, store, operation, layouts[name]))
        result[operation] = {name: statistics.median(runs) for name, runs in rates.items()}
    return result


def model(bench: Bench) -> Result:
    """Our runtime of the transformer beside onnxruntime, with tokenizing included."""
    corpus = bench.corpus(10_000)
    queries = corpus.queries[: bench.scaled(100)]
    texts = [turn.spoken for turn in corpus.turns[: bench.scaled(250)]]
    for_queries, for_batches = fastest_encoder(queries), Encoder(os.cpu_count() or 1)
    ours, theirs = [], []
    for _ in range(bench.scaled(3)):
        ours.append(_probe(bench, task="embed", queries=len(queries), texts=len(texts)))
        alone = [_seconds(for_queries, [query]) for query in queries]
        theirs.append({"queries": alone, "batch": _seconds(for_batches, texts)})
    result: Result = {
        name: {
            "query": summary([taken for run in runs for taken in run["queries"]]),
            "per_second": len(texts) / statistics.median(run["batch"] for run in runs),
        }
        for name, runs in {"mnemolog": ours, "onnxruntime": theirs}.items()
    }
    return result | {"load": summary([run["load"] for run in ours])}


def whole_call(bench: Bench) -> Result:
    """Text in, with the transformer in every call."""
    corpus, count = bench.corpus(10_000), bench.scaled(500)
    with (
        bench.scratch(copy_of=bench.built("mnemolog", 10_000)) as small_folder,
        bench.scratch(copy_of=bench.built("mnemolog", 100_000)) as large_folder,
        closing(Transformer(small_folder)) as small,
        closing(Transformer(large_folder)) as large,
    ):
        recalls = {"recall-10k": small.search, "recall-100k": large.search}
        result = race({name: asking(search, corpus) for name, search in recalls.items()}, count)
        result |= race({"remember": lambda nth: small.user.remember(corpus.turns[nth].text)}, count)
    with bench.scratch() as folder, closing(Transformer(folder)) as database:
        start, cpu = time.perf_counter(), time.process_time()
        database.load_only(corpus.turns[:count], corpus.vectors)
        taken, cpu = time.perf_counter() - start, time.process_time() - cpu
    return result | {"import": {"turns": count, "per_second": count / taken, "cores": cpu / taken}}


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

    def fill(store: Path) -> None:
        _probe(bench, task="fill", store=store, users=users, memories=memories)

    return bench.kept(f"users-{users}x{memories}", "mnemolog", fill)


def _together(bench: Bench, store: Path, operation: str, processes: list[list[int]]) -> float:
    """Starts a process for each list of users, and lets them all go at once."""
    task = {"task": "repeat", "operation": operation, "seconds": 0.5}
    children = [
        subprocess.Popen(
            _command(bench, store=store, users=ids, **task),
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
    sample = bench.folder("databases") / "sample.json"
    if not sample.exists():
        corpus = bench.corpus(10_000)
        texts = _embedded([turn.spoken for turn in corpus.turns], corpus.vectors)
        queries = _embedded(corpus.queries, corpus.query_vectors)
        sample.write_text(json.dumps({"texts": texts, "queries": queries}))
    return [bench.program("probe"), str(sample), json.dumps(task, default=str)]


def _embedded(texts: list[str], vectors: Vectors) -> list[dict[str, object]]:
    rounded = vectors.astype(float).round(6).tolist()
    return [{"text": text, "vector": vector} for text, vector in zip(texts, rounded, strict=True)]


def _seconds(encoder: Encoder, texts: list[str]) -> float:
    start = time.perf_counter()
    encoder.embed(texts)
    return time.perf_counter() - start
