"""zvec's hybrid query: a full-text index and an HNSW graph, fused by reciprocal rank."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import zvec
from zvec import DataType, FieldSchema

from ..datasets import Turn
from ..encoder import WIDTH, Vectors
from .base import TOP, Hits, System, fields, keywords

BATCH = 1000
# Just enough for 0.98 of the exact top ten among 100,000. Its default of 300 candidates is slower.
GRAPH = zvec.HnswIndexParam(m=24, ef_construction=200)
SEARCH = zvec.HnswQueryParam(ef=48)
WORDS = zvec.FtsIndexParam(filters=["lowercase", "stemmer"])

SCHEMA = zvec.CollectionSchema(
    name="turns",
    fields=[
        FieldSchema("session", DataType.STRING),
        FieldSchema("at", DataType.INT64),
        FieldSchema("role", DataType.STRING),
        FieldSchema("text", DataType.STRING, index_param=WORDS),
    ],
    vectors=zvec.VectorSchema("vector", DataType.VECTOR_FP32, WIDTH, index_param=GRAPH),
)


class Zvec(System):
    package = "zvec"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        path = folder / "turns"
        self._turns = (
            zvec.open(str(path)) if path.exists() else zvec.create_and_open(str(path), SCHEMA)
        )

    def load(self, turns: Sequence[Turn], vectors: Vectors) -> None:
        for at in range(0, len(turns), BATCH):
            self._insert(turns[at : at + BATCH], vectors[at : at + BATCH])
        self._turns.optimize()

    def add(self, turn: Turn, vector: Vectors) -> None:
        self._insert([turn], vector[None])
        self._turns.flush()

    def search(self, query: str, vector: Vectors) -> Hits:
        words = zvec.Query("text", fts=zvec.Fts(match_string=" ".join(keywords(query)) or query))
        return self._query([_near(vector), words], reranker=zvec.RrfReRanker())

    def nearest(self, vector: Vectors) -> Hits:
        return self._query(_near(vector))

    def erase(self, key: str) -> None:
        _check([self._turns.delete(key)])
        self._turns.flush()

    def close(self) -> None:
        self._turns.close()

    def _insert(self, turns: Sequence[Turn], vectors: Vectors) -> None:
        docs = [
            zvec.Doc(
                turn.key, vectors={"vector": vector}, fields=fields(turn) | {"text": turn.spoken}
            )
            for turn, vector in zip(turns, vectors, strict=True)
        ]
        _check(self._turns.insert(docs))

    def _query(self, queries: Any, **options: Any) -> Hits:
        found = self._turns.query(queries, topk=TOP, output_fields=["text"], **options)
        return [(doc.id, doc.fields["text"]) for doc in found]


def _near(vector: Vectors) -> Any:
    return zvec.Query("vector", vector=vector, param=SEARCH)


def _check(statuses: list[Any]) -> None:
    for status in statuses:
        if not status.ok():
            raise RuntimeError(f"zvec: {status}")
