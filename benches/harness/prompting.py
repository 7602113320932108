"""What an agent asks for besides a recall: a whole prompt, and the reminders that are due."""

import statistics
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import mnemolog

from .bench import Bench
from .systems.ours import TextIn
from .timing import Result, race

BUDGET = 1000
DUE = 10


def context(bench: Bench) -> Result:
    """The share of LoCoMo's evidence that is shown uncut, and the time beside a recall's."""
    with ExitStack() as stack:
        asked, shares = [], []
        for chat in bench.chats("locomo"):
            database = stack.enter_context(closing(TextIn(stack.enter_context(bench.scratch()))))
            database.load(chat.turns, None)
            database.settle()
            user = database.user
            for question in chat.questions:
                prompt = user.context(question.text, budget=BUDGET)
                shown = "".join(prompt.text.replace("\n>", "").replace("&lt;", "<").split())
                memories = map(user.get, prompt.ids)
                keys = {it.key for it in memories if "".join(it.text.split()) in shown}
                shares.append(len(keys & question.evidence) / len(question.evidence))
                asked.append((user, question.text))

        def recall(nth: int) -> object:
            user, query = asked[nth % len(asked)]
            return user.recall(query)

        def build(nth: int) -> object:
            user, query = asked[nth % len(asked)]
            return user.context(query, budget=BUDGET)

        times = race({"recall": recall, "context": build}, len(asked))
    return {"evidence": statistics.mean(shares), "budget": BUDGET, **times}


def reminders(bench: Bench, count: int) -> Result:
    """Every user has a reminder, and a few are due. The store is opened anew to look for them."""
    now, users = datetime.now(UTC), bench.scaled(count)
    with bench.scratch() as folder:
        with mnemolog.Store(folder, embedder=None, background=False) as store:
            for number in range(users):
                days = -1 if number % (users // DUE) == 0 else 30
                store.user(str(number)).remind("Renew", at=now + timedelta(days, number % 3600))
        with mnemolog.Store(folder, embedder=None, background=False) as store:
            start = time.perf_counter()
            taken = len(store.take_reminders(lease=3600))
            took = time.perf_counter() - start
            idle = race({"idle": lambda _: store.take_reminders()}, 20, warm_up=0)
    return {"users": users, "taken": taken, "take_ms": 1000 * took, **idle}
