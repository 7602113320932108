"""Prints tables of docs/benchmarks.md: what each signal adds, and what a floor costs.

It drives the `mnemolog` command, and needs nothing but the standard library.
"""

import argparse
import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import datasets

CUES = ["neighbours", "session", "speaker", "date", "form", "firsthand", "facts", "entities"]
FLOORS = ["0", "0.2", "0.3", "0.4"]
NO_MODEL = ["--embedder", "none"]


@dataclass(frozen=True)
class DataSet:
    """A store with a user for each chat, and the questions about them."""

    name: str
    # Room for about ten turns.
    words: int
    chats: list[datasets.Chat]
    command: Path
    work: Path

    def run(self, arguments: list[str], lines: Iterable[dict[str, Any]] = ()) -> list[Any]:
        output = subprocess.run(
            [self.command, "--store", self.work / self.name, "--json", *arguments],
            input="".join(json.dumps(line) + "\n" for line in lines),
            stdout=subprocess.PIPE,
            encoding="utf-8",
            check=True,
        )
        return [json.loads(line) for line in output.stdout.split("\n") if line]

    def user(self, chat: int) -> str:
        return f"{self.name}-{chat % len(self.chats) + 1}"

    def load(self) -> None:
        """Turns that are already stored are passed over, since they have keys."""
        lines = (
            datasets.import_line(self.user(number), turn)
            for number, chat in enumerate(self.chats)
            for turn in chat.turns
        )
        self.run(["import", "-"], lines)

    def recall(self, options: list[str]) -> str:
        lines = (
            {"user": self.user(number), "query": it.text, "evidence": sorted(it.evidence)}
            for number, chat in enumerate(self.chats)
            for it in chat.questions
        )
        return f"{self.run(['eval', '-', *options], lines)[0]['recall']:.3f}"

    def recall_in_words(self, options: list[str]) -> str:
        return self.recall([*options, "-k", "50", "--words", str(self.words)])

    def unanswered(self, other: "DataSet", options: list[str]) -> str:
        """The share of another set's questions that find nothing here."""
        lines = (
            {"user": self.user(number), "query": question.text}
            for number, chat in enumerate(other.chats)
            for question in chat.questions
        )
        answers = self.run(["recall", "--batch", "-", "--kind", "episode", *options], lines)
        return f"{sum(not answer['hits'] for answer in answers) / len(answers):.2f}"


def without(*signals: str) -> list[str]:
    return [f"--weight={signal}=0" for signal in signals]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def signals_table(locomo: DataSet, beam: DataSet) -> None:
    rankings = {
        "Default": [],
        **{f"Without `{signal}`": without(signal) for signal in CUES},
        "`words` and `meaning` alone": without(*CUES),
        "Cosine alone": ["--ranking", "vectors-only"],
        "No embedder": NO_MODEL,
        "No embedder, `words` alone": NO_MODEL + without(*CUES),
    }
    header("Ranking", "LoCoMo, top 10", "In 300 words", "BEAM, top 10", "In 1,000 words")
    for name, options in rankings.items():
        cells = [(it.recall(options), it.recall_in_words(options)) for it in (locomo, beam)]
        row(name, *cells[0], *cells[1])


def reranker_table(locomo: DataSet, reranker: Path) -> None:
    """Of the first chat alone, since a cross-encoder is slow."""
    first = replace(locomo, chats=locomo.chats[:1])
    header("Ranking", "First chat of LoCoMo, top 10")
    row("Default", first.recall([]))
    row("With the cross-encoder", first.recall(["--reranker", str(reranker)]))


def floors_table(locomo: DataSet, beam: DataSet) -> None:
    header("Floor", "LoCoMo, top 10", "Foreign, no hit", "BEAM, top 10", "Foreign, no hit")
    for floor in FLOORS:
        options = ["--floor", floor]
        cells = [
            (own.recall(options), own.unanswered(other, options))
            for own, other in [(locomo, beam), (beam, locomo)]
        ]
        row(floor, *cells[0], *cells[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds locomo/source.json and beam/source/")
    parser.add_argument("--command", type=Path, default=Path("target/release/mnemolog"))
    parser.add_argument("--work", type=Path, default=Path("target/ranking"), help="for the stores")
    parser.add_argument("--reranker", type=Path, help="a cross-encoder's folder, for a third table")
    given = parser.parse_args()

    locomo = DataSet("locomo", 300, datasets.locomo(given.data), given.command, given.work)
    beam = DataSet("beam", 1000, datasets.beam(given.data), given.command, given.work)
    for data in (locomo, beam):
        data.load()
    signals_table(locomo, beam)
    floors_table(locomo, beam)
    if given.reranker:
        reranker_table(locomo, given.reranker)


if __name__ == "__main__":
    main()
