"""Reads LoCoMo and BEAM in the form that their authors publish, and LongMemEval."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

HELD_OUT = [f"lme-{number}" for number in range(2, 13, 2)]
"""The users of LongMemEval whose text the token table was not fitted to."""


@dataclass(frozen=True)
class Turn:
    key: str
    session: str
    at: datetime
    role: str
    speaker: str | None
    text: str

    @property
    def spoken(self) -> str:
        """The text with its speaker's name: what is embedded, and what the peers index."""
        return f"{self.speaker}: {self.text}" if self.speaker else self.text


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]


@dataclass(frozen=True)
class Chat:
    turns: list[Turn]
    questions: list[Question]


def locomo(data: Path) -> list[Chat]:
    """`locomo/source.json` is LoCoMo's `locomo10.json`, or a part of it."""
    return [_locomo_chat(raw) for raw in json.loads((data / "locomo/source.json").read_bytes())]


def beam(data: Path) -> list[Chat]:
    """`beam/source` is BEAM's `chats/100K`, or a part of it."""
    folders = [path.parent for path in (data / "beam/source").glob("*/chat.json")]
    return [_beam_chat(folder) for folder in sorted(folders, key=lambda path: int(path.name))]


def longmemeval(data: Path) -> list[Chat]:
    """`longmemeval/` is optional. Its files are as `mnemolog import` and `eval` read them."""
    if not (data / "longmemeval").exists():
        return []
    said, asked = (
        [json.loads(line) for line in (data / "longmemeval" / name).read_bytes().splitlines()]
        for name in ("episodes.jsonl", "questions.jsonl")
    )
    return [
        _chat(
            [_imported_turn(line) for line in said if line["user"] == user],
            [(line["query"], line["evidence"]) for line in asked if line["user"] == user],
        )
        for user in HELD_OUT
    ]


READERS = {"locomo": locomo, "beam": beam, "longmemeval": longmemeval}


def opening(chat: Chat) -> Chat:
    """A chat's first turns, as far as some evidence, and the questions that they answer."""
    evidence = {key for question in chat.questions for key in question.evidence}
    first = next(place for place, turn in enumerate(chat.turns) if turn.key in evidence)
    return _chat(chat.turns[: first + 20], [(it.text, list(it.evidence)) for it in chat.questions])


def import_line(user: str, turn: Turn) -> dict[str, Any]:
    """A turn as `mnemolog import` reads it."""
    return vars(turn) | {"user": user, "at": turn.at.isoformat()}


def _imported_turn(line: dict[str, Any]) -> Turn:
    at = datetime.fromisoformat(line["at"])
    return Turn(line["key"], line["session"], at, line["role"], line.get("speaker"), line["text"])


def _locomo_chat(raw: dict[str, Any]) -> Chat:
    turns = []
    for session, said in raw["conversation"].items():
        if not re.fullmatch(r"session_\d+", session):
            continue
        at = _time(raw["conversation"][f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in said:
            caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            text = turn["text"] + caption
            turns.append(Turn(turn["dia_id"], session, at, "user", turn["speaker"], text))
    # Category 5 asks about things that were never said.
    asked = [
        (qa["question"], re.findall(r"D\d+:\d+", " ".join(qa["evidence"]).replace("D:", "D")))
        for qa in raw["qa"]
        if qa["category"] != 5
    ]
    return _chat(turns, asked)


def _beam_chat(folder: Path) -> Chat:
    turns = []
    at = datetime(2024, 1, 1, tzinfo=UTC)
    for batch in json.loads((folder / "chat.json").read_bytes()):
        session = f"batch_{batch['batch_number']}"
        for turn in (turn for exchange in batch["turns"] for turn in exchange):
            if turn.get("time_anchor"):
                at = _time(turn["time_anchor"], "%B-%d-%Y")
            text = re.sub(r"\s*->->.*$", "", turn["content"])
            turns.append(Turn(str(turn["id"]), session, at, turn["role"], None, text))
    kinds = json.loads((folder / "probing_questions/probing_questions.json").read_bytes())
    asked = [
        (qa["question"], list(_leaves(qa.get("source_chat_ids", []))))
        for kind in kinds.values()
        for qa in kind
    ]
    return _chat(turns, asked)


def _chat(turns: list[Turn], asked: list[tuple[str, list[str]]]) -> Chat:
    keys = frozenset(turn.key for turn in turns)
    questions = [Question(text, keys.intersection(evidence)) for text, evidence in asked]
    return Chat(turns, [question for question in questions if question.evidence])


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield str(value)


def _time(text: str, form: str) -> datetime:
    return datetime.strptime(text, form).replace(tzinfo=UTC)
