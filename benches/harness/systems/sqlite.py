"""SQLite with FTS5 and sqlite-vec, fused by reciprocal rank in one statement."""

from collections.abc import Sequence
from pathlib import Path

import apsw
import sqlite_vec

from ..datasets import Turn
from ..encoder import WIDTH, Vectors
from .base import TOP, Hits, System, fields, keywords

SCHEMA = f"""
create table turns(id integer primary key, key text unique, session text, at int, role text, text);
create virtual table words using fts5(text, content=turns, content_rowid=id, tokenize=porter);
create virtual table vectors using vec0(vector float[{WIDTH}]);
"""

HYBRID = f"""
with near as (select rowid, distance from vectors where vector match :vector and k = {TOP}),
     said as (select rowid, rank from words where words match :words order by rank limit {TOP}),
     places as (select rowid, row_number() over (order by distance) as place from near
                union all select rowid, row_number() over (order by rank) from said)
select key, text from places join turns on id = places.rowid
group by id order by sum(1.0 / (60 + place)) desc limit {TOP}
"""

NEAREST = f"""
select key, text from vectors join turns on id = vectors.rowid
where vector match ? and k = {TOP} order by distance
"""


class Sqlite(System):
    package = "sqlite-vec"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        new = not (folder / "db").exists()
        self._db = apsw.Connection(str(folder / "db"))
        self._db.enable_load_extension(True)
        self._db.load_extension(sqlite_vec.loadable_path())
        self._db.pragma("synchronous", "full")
        if new:
            self._db.pragma("journal_mode", "wal")
            self._db.execute(SCHEMA)

    def load(self, turns: Sequence[Turn], vectors: Vectors) -> None:
        with self._db:
            (first,) = next(self._db.execute("select coalesce(max(id), 0) + 1 from turns"))
            rows = list(enumerate(turns, first))
            self._db.executemany(
                "insert into turns values (?, ?, ?, ?, ?, ?)",
                ((row, turn.key, *fields(turn).values(), turn.spoken) for row, turn in rows),
            )
            self._db.executemany(
                "insert into words(rowid, text) values (?, ?)",
                ((row, turn.spoken) for row, turn in rows),
            )
            self._db.executemany(
                "insert into vectors(rowid, vector) values (?, ?)",
                enumerate((vector.tobytes() for vector in vectors), first),
            )

    def add(self, turn: Turn, vector: Vectors) -> None:
        self.load([turn], vector[None])

    def search(self, query: str, vector: Vectors) -> Hits:
        either = " OR ".join(f'"{word}"' for word in keywords(query)) or '""'
        rows = self._db.execute(HYBRID, {"vector": vector.tobytes(), "words": either})
        return [(key, text) for key, text in rows]

    def nearest(self, vector: Vectors) -> Hits:
        return [(key, text) for key, text in self._db.execute(NEAREST, (vector.tobytes(),))]

    def erase(self, key: str) -> None:
        with self._db:
            ((row,),) = self._db.execute("select id from turns where key = ?", (key,))
            for table in ("words", "vectors", "turns"):
                self._db.execute(f"delete from {table} where rowid = ?", (row,))

    def close(self) -> None:
        self._db.close()
