"""What an agent asks for besides a recall: a whole prompt, and the reminders that are due."""

import statistics
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import mnemolog

from . import datasets
from .bench import Bench, Result, race
from .encoder import cached_vectors
from .systems.ours import Mnemolog

BUDGET = 1000
USERS = 100_000
DUE = 10


def context(bench: Bench) -> Result:
    """The share of LoCoMo's evidence that is shown uncut, and the time beside a recall's."""
    with ExitStack() as stack:
        asked, shares = [], []
        for chat in datasets.locomo(bench.data):
            database = stack.enter_context(closing(Mnemolog(stack.enter_context(bench.scratch()))))
            spoken = [turn.spoken for turn in chat.turns]
            database.load(chat.turns, cached_vectors(spoken, bench.work))
            database.settle()
            user = database.user
            vectors = cached_vectors([question.text for question in chat.questions], bench.work)
            for question, vector in zip(chat.questions, vectors, strict=True):
                prompt = user.context(question.text, vector=vector, budget=BUDGET)
                shown = "".join(prompt.text.replace("\n>", "").replace("&lt;", "<").split())
                memories = map(user.get, prompt.ids)
                keys = {it.key for it in memories if "".join(it.text.split()) in shown}
                shares.append(len(keys & question.evidence) / len(question.evidence))
                asked.append((user, question.text, vector))

        def recall(nth: int) -> object:
            user, query, vector = asked[nth % len(asked)]
            return user.recall(query, vector=vector)

        def build(nth: int) -> object:
            user, query, vector = asked[nth % len(asked)]
            return user.context(query, vector=vector, budget=BUDGET)

        times = race({"recall": recall, "context": build}, len(asked))
    return {"evidence": statistics.mean(shares), "budget": BUDGET, **times}


def reminders(bench: Bench) -> Result:
    """Every user has a reminder, and a few are due. The store is opened anew to look for them."""
    now = datetime.now(UTC)
    with bench.scratch() as folder:
        with mnemolog.Store(folder, embedder=None, background=False) as store:
            for number in range(USERS):
                days = -1 if number % (USERS // DUE) == 0 else 30
                store.user(str(number)).remind("Renew", at=now + timedelta(days, number % 3600))
        with mnemolog.Store(folder, embedder=None, background=False) as store:
            start = time.perf_counter()
            taken = len(store.take_reminders(lease=3600))
            took = time.perf_counter() - start
            idle = race({"idle": lambda _: store.take_reminders()}, 20, warm_up=0)
    return {"users": USERS, "taken": taken, "take_ms": 1000 * took, **idle}
