"""How well and how fast each system searches."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial

import numpy as np

from . import datasets
from .bench import Bench, Call, Result, race, summary
from .corpus import Corpus
from .encoder import Vectors, cached_vectors
from .systems import TOP, Hits, System, system
from .systems.ours import SHARDS, Mnemolog

HYBRID = ["mnemolog", "sqlite", "lance", "lance-ivf"]
CHECKED = 200
"""How many queries are compared with an exact search."""


def quality(bench: Bench, name: str) -> Result:
    """Recall@10, with one database for each chat and one vector for each turn."""
    chats = {"locomo": datasets.locomo, "beam": datasets.beam}[name](bench.data)
    result = {}
    for kind in ["mnemolog", "sqlite", "lance", "chroma", "mem0"]:
        shares = []
        for chat in chats:
            vectors = cached_vectors([turn.spoken for turn in chat.turns], bench.work)
            asked = cached_vectors([question.text for question in chat.questions], bench.work)
            with bench.scratch() as folder, closing(system(kind)(folder)) as database:
                database.load(chat.turns, vectors)
                database.settle()
                search = database.episodes if isinstance(database, Mnemolog) else database.search
                for question, vector in zip(chat.questions, asked, strict=True):
                    keys = {key for key, _ in search(question.text, vector)}
                    shares.append(len(keys & question.evidence) / len(question.evidence))
        result[kind] = {"recall": statistics.mean(shares), "questions": len(shares)}
    return result


def recall(bench: Bench, size: int) -> Result:
    """Each system's own ranking, with the texts fetched."""
    corpus = bench.corpus(size)
    # mem0's local Qdrant is meant for up to 20,000 points.
    kinds = [*HYBRID, "chroma"] + (["mem0"] if size <= 20_000 else [])
    with ExitStack() as stack:
        databases = {kind: stack.enter_context(bench.opened(kind, size)) for kind in kinds}
        calls = {kind: asking(database.search, corpus) for kind, database in databases.items()}
        return race(calls, len(corpus.queries))


def nearest(bench: Bench) -> Result:
    """Vectors alone among 100,000, and how much of the exact top ten that finds."""
    corpus = bench.corpus(100_000)
    with ExitStack() as stack:
        searches: dict[str, Callable[[Vectors], Hits]] = {}
        for kind in ["mnemolog", "chroma", "lance-ivf"]:
            database: System = stack.enter_context(bench.opened(kind, 100_000))
            searches[kind] = database.nearest
            if isinstance(database, Mnemolog):
                searches["mnemolog-exact"] = partial(database.nearest, exact=True)
        return _race_vectors(searches, corpus, np.arange(100_000))


def million(bench: Bench) -> Result:
    """A million partly synthetic memories, beside the hybrid peers at 10,000."""
    corpus, rows = bench.corpus(1_000_000), np.arange(1_000_000)
    with ExitStack() as stack:
        ours = stack.enter_context(closing(Mnemolog(bench.built("mnemolog", 1_000_000))))
        calls = {
            "mnemolog": asking(ours.search, corpus),
            "mnemolog-filtered": asking(partial(ours.search, shard=0), corpus),
        }
        for kind in HYBRID[1:]:
            calls[kind] = asking(stack.enter_context(bench.opened(kind, 10_000)).search, corpus)
        vectors = _race_vectors({"mnemolog": ours.nearest}, corpus, rows)
        filtered = {"mnemolog-filtered": partial(ours.nearest, shard=0)}
        vectors |= _race_vectors(filtered, corpus, rows[::SHARDS])
        return {"recall": race(calls, len(corpus.queries)), "vectors": vectors}


def first_recall(bench: Bench) -> Result:
    """Opening 100,000 memories and searching once, in a new process whose imports are done."""
    corpus, kinds = bench.corpus(100_000), ["mnemolog", "sqlite", "lance", "chroma"]
    times: dict[str, list[float]] = {kind: [] for kind in kinds}
    for nth in range(4):
        query = json.dumps([corpus.queries[nth], corpus.query_vectors[nth].tolist()])
        for kind in kinds:
            folder = bench.built(kind, 100_000)
            command = [sys.executable, "-m", "harness.first_recall", kind, str(folder), query]
            times[kind].append(float(subprocess.check_output(command)))
    # The first round brings the files into the page cache.
    return {kind: summary(taken[1:]) for kind, taken in times.items()}


def asking(search: Callable[[str, Vectors], Hits], corpus: Corpus) -> Call:
    def ask(nth: int) -> None:
        nth %= len(corpus.queries)
        if not search(corpus.queries[nth], corpus.query_vectors[nth]):
            raise RuntimeError(f"query {nth} found nothing")

    return ask


def _race_vectors(
    searches: Mapping[str, Callable[[Vectors], Hits]],
    corpus: Corpus,
    rows: np.typing.NDArray[np.int_],
) -> Result:
    def by_vector(search: Callable[[Vectors], Hits]) -> Call:
        return asking(lambda _, vector: search(vector), corpus)

    result = race({name: by_vector(it) for name, it in searches.items()}, len(corpus.queries))
    queries = corpus.query_vectors[:CHECKED]
    exact = [rows[np.argpartition(row[rows], -TOP)[-TOP:]] for row in queries @ corpus.vectors.T]
    for name, search in searches.items():
        found = [{int(key) for key, _ in search(query)} for query in queries]
        shared = sum(len(keys.intersection(best)) for keys, best in zip(found, exact, strict=True))
        result[name]["overlap"] = shared / (TOP * CHECKED)
    return result
