"""How much of the evidence each system finds: Recall@10, with one database for each chat."""

import json
import statistics
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from . import datasets
from .bench import Bench
from .datasets import Chat, Question
from .encoder import cached_vectors
from .systems import Hits, system
from .systems.ours import TextIn
from .timing import Result

PEERS = ["sqlite", "lance", "zvec", "chroma", "mem0"]


def text_in(bench: Bench, ways: dict[str, type[TextIn]]) -> Result:
    """mnemolog makes its own vectors, if any. LongMemEval is left out if it is not there."""
    sets = {name: bench.chats(name) for name in datasets.READERS}
    return {
        name: {way: _score(_shares_text_in(bench, make, chats)) for way, make in ways.items()}
        for name, chats in sets.items()
        if chats
    }


def supplied(bench: Bench, name: str) -> Result:
    """Every system gets the same vector for each turn and each question."""
    ours = _score(_shares(bench, "mnemolog", name))
    return {"mnemolog": ours} | {kind: peer(bench, kind, name) for kind in PEERS}


def peer(bench: Bench, kind: str, name: str) -> Result:
    """A peer's score is kept, since it does not change with our build or the machine's load."""

    def save(folder: Path) -> None:
        (folder / "score.json").write_text(json.dumps(_score(_shares(bench, kind, name))))

    score: Result = json.loads(
        (bench.kept(f"{kind}-{name}", kind, save) / "score.json").read_text()
    )
    return score


def _shares(bench: Bench, kind: str, name: str) -> Iterator[float]:
    for chat in bench.chats(name):
        vectors = cached_vectors([turn.spoken for turn in chat.turns], bench.work)
        asked = cached_vectors([question.text for question in chat.questions], bench.work)
        with bench.scratch() as folder, closing(system(kind)(folder)) as database:
            database.load(chat.turns, vectors)
            database.settle()
            for question, vector in zip(chat.questions, asked, strict=True):
                yield _share(question, database.episodes(question.text, vector))


def _shares_text_in(bench: Bench, make: type[TextIn], chats: list[Chat]) -> Iterator[float]:
    for chat in chats:
        with bench.scratch() as folder, closing(make(folder)) as database:
            database.load(chat.turns, None)
            database.settle()
            for question in chat.questions:
                yield _share(question, database.episodes(question.text, None))


def _share(question: Question, hits: Hits) -> float:
    return len(question.evidence.intersection(key for key, _ in hits)) / len(question.evidence)


def _score(shares: Iterator[float]) -> Result:
    each = list(shares)
    return {"recall": statistics.mean(each), "questions": len(each)}
