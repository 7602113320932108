"""LanceDB's hybrid query, with its default fusion."""

from collections.abc import Sequence
from pathlib import Path

import lancedb
import pyarrow as pa
from lancedb.index import FTS, IvfSq

from ..datasets import Turn
from ..encoder import WIDTH, Vectors
from .base import TOP, Hits, System

SCHEMA = pa.schema(
    {
        "key": pa.string(),
        "session": pa.string(),
        "at": pa.int64(),
        "role": pa.string(),
        "text": pa.string(),
        "vector": pa.list_(pa.float32(), WIDTH),
    }
)


class Lance(System):
    """As installed, it scans every vector."""

    package = "lancedb"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        new = not (folder / "turns.lance").exists()
        db = lancedb.connect(folder)
        self._table = db.create_table("turns", schema=SCHEMA) if new else db.open_table("turns")

    def load(self, turns: Sequence[Turn], vectors: Vectors) -> None:
        self._table.add(_rows(turns, vectors))
        self._table.create_index("text", config=FTS())

    def add(self, turn: Turn, vector: Vectors) -> None:
        self._table.add(_rows([turn], vector[None]))

    def search(self, query: str, vector: Vectors) -> Hits:
        search = self._table.search(query_type="hybrid").vector(vector).text(query)
        return _hits(search.select(["key", "text"]).limit(TOP).to_arrow())

    def nearest(self, vector: Vectors) -> Hits:
        search = self._table.search(vector).select(["key", "text", "_distance"])
        return _hits(search.limit(TOP).to_arrow())

    def erase(self, key: str) -> None:
        self._table.delete(f"key = '{key}'")

    def readable(self, texts: Sequence[str]) -> int:
        """Its files are compressed, so this reads every version of the table that they hold."""
        table, stored = lancedb.connect(self.folder).open_table("turns"), set()
        for version in table.list_versions():
            table.checkout(version["version"])
            stored.update(table.to_arrow()["text"].to_pylist())
        return sum(any(text in whole for whole in stored) for text in texts)

    def close(self) -> None:
        del self._table


class IndexedLance(Lance):
    """With an approximate index of 8-bit codes, which its user must ask for and keep up."""

    def load(self, turns: Sequence[Turn], vectors: Vectors) -> None:
        super().load(turns, vectors)
        self._table.create_index("vector", config=IvfSq())


def _rows(turns: Sequence[Turn], vectors: Vectors) -> pa.Table:
    columns = [
        [turn.key for turn in turns],
        [turn.session for turn in turns],
        [int(turn.at.timestamp()) for turn in turns],
        [turn.role for turn in turns],
        [turn.spoken for turn in turns],
        pa.FixedSizeListArray.from_arrays(vectors.ravel(), WIDTH),
    ]
    return pa.table(columns, schema=SCHEMA)


def _hits(found: pa.Table) -> Hits:
    return list(zip(found["key"].to_pylist(), found["text"].to_pylist(), strict=True))
