"""How fast each system searches."""

import json
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial

import numpy as np

from .bench import Bench
from .corpus import Corpus
from .encoder import Encoder, Vectors, fastest_encoder
from .systems import HYBRID_PEERS, TOP, Hits, System
from .systems.ours import SHARDS, Mnemolog, Sharded
from .timing import Call, Result, race, race_groups, summary

Nearest = Callable[[Vectors], Hits]

CHECKED = 200
"""How many queries are compared with an exact search."""


def recall(bench: Bench, size: int) -> Result:
    """Each system's own ranking, with the texts fetched: text in, and with vectors supplied."""
    corpus = bench.corpus(size)
    # mem0's local Qdrant is meant for up to 20,000 points.
    kinds = [*HYBRID_PEERS, "chroma", "faiss"] + (["mem0"] if size <= 20_000 else [])
    with ExitStack() as stack:
        peers = {kind: stack.enter_context(bench.opened(kind, size)) for kind in kinds}
        encoder = fastest_encoder(corpus.queries)
        text, supplied = (
            {"mnemolog": asking(stack.enter_context(bench.opened(kind, size)).search, corpus)}
            for kind in ("mnemolog-text", "mnemolog")
        )
        for kind, peer in peers.items():
            text[kind] = asking(partial(_embed_and_search, encoder, peer), corpus)
            supplied[kind] = asking(peer.search, corpus)
        result = race_groups({"text": text, "supplied": supplied}, len(corpus.queries), seconds=1.5)
    return result | {"onnxruntime_threads": encoder.threads}


def nearest(bench: Bench) -> Result:
    """Vectors alone among 100,000, and how much of the exact top ten that finds."""
    corpus = bench.corpus(100_000)
    with ExitStack() as stack:
        searches: dict[str, Nearest] = {}
        for kind in ["mnemolog", "lance-ivf", "zvec", "chroma", "faiss"]:
            database = stack.enter_context(bench.opened(kind, 100_000))
            searches[kind] = database.nearest
            if isinstance(database, Mnemolog):
                searches["mnemolog-exact"] = partial(database.nearest, exact=True)
        result = race(_by_vector(searches, corpus), len(corpus.queries))
        for name, search in searches.items():
            result[name]["overlap"] = overlap(search, corpus)
        return result


def million(bench: Bench) -> Result:
    """A million partly synthetic memories, beside our own 100,000 that were loaded the same way."""
    small, large = bench.corpus(100_000), bench.corpus(1_000_000)
    with (
        closing(Sharded(bench.built("mnemolog-sharded", 100_000))) as few,
        closing(Sharded(bench.built("mnemolog-sharded", 1_000_000))) as many,
    ):
        few.settle()
        many.settle()
        cases = {
            "mnemolog-100k": (few, small, None),
            "mnemolog": (many, large, None),
            "mnemolog-filtered": (many, large, 0),
        }
        recalls = {
            name: asking(partial(ours.search, shard=shard), corpus)
            for name, (ours, corpus, shard) in cases.items()
        }
        searches = {
            name: partial(ours.nearest, shard=shard) for name, (ours, _, shard) in cases.items()
        }
        groups = {"recall": recalls, "vectors": _by_vector(searches, large)}
        result = race_groups(groups, len(large.queries), seconds=4)
        # After the race, so that it checks the same index that was timed.
        for name, (_, corpus, shard) in cases.items():
            every = 1 if shard is None else SHARDS
            result["vectors"][name]["overlap"] = overlap(searches[name], corpus, every)
        return result


def first_recall(bench: Bench) -> Result:
    """Opening 100,000 memories and searching once, in a new process whose imports are done."""
    corpus, kinds = bench.corpus(10_000), ["mnemolog", "sqlite", "lance", "zvec", "chroma"]
    times: dict[str, list[float]] = {kind: [] for kind in kinds}
    for nth in range(1 + bench.scaled(3)):
        query = json.dumps([corpus.queries[nth], corpus.query_vectors[nth].tolist()])
        for kind in kinds:
            folder = bench.built(kind, 100_000)
            command = [sys.executable, "-m", "harness.first_recall", kind, str(folder), query]
            times[kind].append(float(subprocess.check_output(command)))
    # The first round brings the files into the page cache.
    return {kind: summary(taken[1:]) for kind, taken in times.items()}


def asking(search: Callable[[str, Vectors], Hits], corpus: Corpus) -> Call:
    """Fails if most queries find nothing, since that would be quick for the wrong reason."""
    asked = missed = 0

    def ask(nth: int) -> None:
        nonlocal asked, missed
        nth %= len(corpus.queries)
        asked += 1
        missed += not search(corpus.queries[nth], corpus.query_vectors[nth])
        if missed > 2 + asked / 2:
            raise RuntimeError(f"{missed} of {asked} queries found nothing")

    return ask


def overlap(search: Nearest, corpus: Corpus, every: int = 1) -> float:
    """The share that a search finds of the exact top ten, among every so many rows."""
    queries, shared = corpus.query_vectors[:CHECKED], 0
    for query, scores in zip(queries, queries @ corpus.vectors[::every].T, strict=True):
        exact = every * np.argpartition(scores, -TOP)[-TOP:]
        shared += len({int(key) for key, _ in search(query)}.intersection(exact.tolist()))
    return shared / (TOP * len(queries))


def _embed_and_search(encoder: Encoder, peer: System, query: str, _: Vectors) -> Hits:
    return peer.search(query, encoder.embed_one(query))


def _by_vector(searches: Mapping[str, Nearest], corpus: Corpus) -> dict[str, Call]:
    def ask(search: Nearest) -> Call:
        return asking(lambda _, vector: search(vector), corpus)

    return {name: ask(search) for name, search in searches.items()}
