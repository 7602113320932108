"""The text that the token table is fitted to. docs/models.md gives each source's licence."""

import html
import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from tokenizers import Tokenizer

# The other users are kept for measuring.
CHAT_USERS = {f"lme-{number}" for number in (1, 3, 5, 7, 9, 11)}
# Folders under usr/share/doc, and how many passages each gives.
MANUALS = {
    "python3.11/html": 4000,
    "python-django-doc/html": 3000,
    "python-flask-doc/html": 1200,
    "python-sklearn-doc/html/modules": 2000,
    "python-sympy-doc/html": 1500,
    "postgresql-doc-15/html": 2000,
    "nodejs/api": 2000,
    "rust-doc/html/book": 1000,
}
# The ids below this are special or unused.
FIRST_TOKEN = 999


def sentences(texts: Iterable[str], most_words: int = 45) -> list[str]:
    """The distinct sentences and lines of some texts, each cut to a length."""
    parts = (part.split() for text in texts for part in re.split(r"(?<=[.!?])\s+|\n", text))
    return list(dict.fromkeys(" ".join(words[:most_words]) for words in parts if len(words) > 1))


def lines_of(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def passages(folder: Path) -> list[str]:
    """The paragraphs, headings and code samples of a manual."""
    found: dict[str, None] = {}
    for page in sorted(folder.rglob("*.html")):
        if "_modules" in page.parts or not page.is_file():
            continue
        blocks = re.findall(r"<(p|pre|h[1-4])\b[^>]*>(.*?)</\1>", page.read_text(), re.DOTALL)
        for _, block in blocks:
            words = html.unescape(re.sub(r"<[^>]*>|¶", "", block)).split()
            if len(words) > 2:
                found[" ".join(words[:30])[:200]] = None
    return list(found)


def wordnet(folder: Path) -> Iterator[str]:
    """Each sense's first word with its definition, and each example."""
    for part in ("noun", "verb", "adj", "adv"):
        for line in (folder / f"data.{part}").read_text().splitlines():
            if not line.startswith(" "):
                word = re.sub(r"\(.*", "", line.split()[4]).replace("_", " ")
                gloss = line.split("|", 1)[1]
                yield f"{word}, " + " ".join(gloss.split(";")[0].split()[:16])
                yield from re.findall(r'"([^"]+)"', gloss)


def covering(texts: list[str], tokenizer: Tokenizer, seen: Counter[int], times: int) -> list[str]:
    """The texts that have a token seen fewer than `times` times so far."""
    kept = []
    for text in texts:
        ids = tokenizer.encode(text).ids
        if min(seen[token] for token in ids) < times:
            seen.update(set(ids))
            kept.append(text)
    return kept


def substituted(frames: list[str], phrases: list[str], rng: random.Random) -> list[str]:
    """People's sentences with two long words replaced, to show rare words in everyday use."""
    made = []
    for pair in zip(phrases[::2], phrases[1::2], strict=False):
        words = rng.choice(frames).split()
        longest = sorted(range(len(words)), key=lambda place: -len(words[place]))[:4]
        for place, phrase in zip(rng.sample(longest, 2), pair, strict=True):
            words[place] = phrase
        made.append(" ".join(words))
    return made


def corpus(data: Path, root: Path, tokenizer: Tokenizer) -> dict[str, list[str]]:
    """Texts by source. `data` has the chats and prompts, and `root` the unpacked packages."""
    rng = random.Random(1)

    def shuffled(texts: Iterable[str]) -> list[str]:
        return rng.sample(listed := list(texts), len(listed))

    def chat(name: str) -> list[dict[str, str]]:
        return [it for it in lines_of(data / "longmemeval" / name) if it["user"] in CHAT_USERS]

    turns = chat("episodes.jsonl")
    said = [turn["text"] for turn in turns if turn["role"] == "user"]
    answers = [turn["text"] for turn in turns if turn["role"] != "user"]
    prompts = [line["text"] for line in lines_of(data / "prompts.jsonl")]
    questions = [line["query"] for line in chat("questions.jsonl")]
    technical = [
        text
        for folder, count in MANUALS.items()
        for text in shuffled(passages(root / "usr/share/doc" / folder))[:count]
    ]
    parts = {
        "said": said + questions + sentences(said),
        "prompts": prompts + sentences(prompts),
        "answers": shuffled(sentences(answers))[:20000],
        "openings": [" ".join(text.split()[:100]) for text in shuffled(answers)[:700]],
        "manuals": technical,
    }
    seen = Counter(
        token for texts in parts.values() for text in texts for token in tokenizer.encode(text).ids
    )
    senses = shuffled(wordnet(root / "usr/share/wordnet"))
    parts["wordnet"] = covering(senses, tokenizer, seen, times=3)

    frames = [it for it in sentences(said + questions + prompts) if 5 <= len(it.split()) <= 14]
    tokens = [tokenizer.id_to_token(it) for it in range(FIRST_TOKEN, tokenizer.get_vocab_size())]
    words = [token for token in tokens if not token.startswith("##")]
    spans = [" ".join(text.split()[1:4]) for text in shuffled(technical)[:8000]]
    parts["substituted"] = substituted(frames, shuffled(words) + shuffled(words) + spans, rng)
    return parts
