import asyncio
import inspect
import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import needs_fork, texts

import mnemolog


def write_some(user, worker):
    for number in range(5):
        user.remember(f"worker {worker} feeds the cat, time {number}")
    assert user.recall("pet", kind="episode")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", [pytest.param("fork", marks=needs_fork), "spawn"])
def test_child_processes_share_the_parents_store(folder, method):
    with mnemolog.Store(folder) as store:
        ana = store.user("ana")
        write_some(ana, "parent")
        context = multiprocessing.get_context(method)
        children = [context.Process(target=write_some, args=(ana, n)) for n in range(2)]
        for child in children:
            child.start()
        write_some(ana, "parent again")
        for child in children:
            child.join(120)
        assert [child.exitcode for child in children] == [0, 0]
        assert len(ana.episodes()) == 20
        assert store.verify()


def test_a_killed_process_with_relaxed_durability_loses_nothing(folder):
    program = """import mnemolog, os, sys
store = mnemolog.Store(sys.argv[1], embedder=None, background=False, relaxed_durability=True)
store.user("ana").remember("flushed")
store.flush()
store.user("ana").remember("not flushed")
os._exit(0)"""
    subprocess.run([sys.executable, "-c", program, folder], check=True)
    [head] = Path(folder).glob("partitions/*/*/HEAD")
    assert head.stat().st_size > 1024, "only a relaxed write adds the slots for a tip"
    with mnemolog.Store(folder, embedder=None) as store:
        assert texts(store.user("ana").episodes()) == ["flushed", "not flushed"]
        assert store.verify()


def test_a_call_that_waits_lets_other_threads_run(folder):
    """With the GIL held while it waits, this thread could never release the handler."""
    entered, released = threading.Event(), threading.Event()
    store = mnemolog.Store(folder, embedder=None)
    store.user("ana").remind("now", at="2020-01-01")
    subscription = store.on_reminder(lambda _: (entered.set(), released.wait()))
    assert entered.wait(60)
    threading.Timer(0.05, released.set).start()
    subscription.stop()
    assert store.user("ana").reminders() == []


def test_threads_that_repeat_a_key_get_one_id(ana):
    with ThreadPoolExecutor(16) as pool:
        ids = set(pool.map(lambda _: ana.remember("once", key="k"), range(64)))
    assert len(ids) == len(ana.episodes()) == 1


def test_a_program_can_exit_while_the_thread_is_in_its_model(folder):
    program = """if True:
        import sys, threading, time, mnemolog
        entered = threading.Event()
        def slow(texts):
            entered.set()
            time.sleep(0.3)
            return [[1.0, 0.0] for _ in texts]
        mnemolog.Store(sys.argv[1], embedder=None).user("ana").remember("needs a vector")
        store = mnemolog.Store(sys.argv[1], embedder=mnemolog.models.Embedder(slow, dimensions=2))
        store.on_reminder(print)
        assert entered.wait(60)
    """
    done = subprocess.run([sys.executable, "-c", program, folder], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


async def test_awaited_calls_leave_the_event_loop_free(folder):
    loop = asyncio.get_running_loop()

    def needs_the_loop(texts):
        asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result(60)
        return [[1.0, 0.0] for _ in texts]

    embedder = mnemolog.models.Embedder(needs_the_loop, dimensions=2)
    async with mnemolog.AsyncStore(folder, embedder=embedder) as store:
        ana = store.user("ana")
        await asyncio.gather(*(ana.remember(f"note {n}", session="s") for n in range(70)))
        assert (await ana.stats()).pending["embed"] == 0
        assert "note 7" in texts(await ana.recall("7", kind="episode"))
        assert len([it async for it in ana.export() if it.kind == "episode"]) == 70
        with pytest.raises(mnemolog.NotFoundError):
            await ana.forget(session="other")


@pytest.mark.parametrize(
    ("blocking", "awaited"),
    [(mnemolog.Store, mnemolog.AsyncStore), (mnemolog.User, mnemolog.AsyncUser)],
)
def test_every_call_has_an_asyncio_form(blocking, awaited):
    def calls(owner):
        members = inspect.getmembers(owner, inspect.isfunction)
        return {name: [*inspect.signature(it).parameters] for name, it in members if name[0] != "_"}

    assert calls(blocking) == calls(awaited)


@needs_fork
@pytest.mark.parametrize("call", ["ana.context('my cat')", "ana.consolidate()"])
def test_a_child_forked_during_a_first_call_can_make_that_call(folder: Path, call: str) -> None:
    program = f"""if True:
        import os, signal, sys, threading, time, mnemolog
        ana = mnemolog.Store(sys.argv[1], embedder=None, background=False).user("ana")
        ana.remember_many(["I like olives", "sorry, I meant figs", "My cat is called Miso"])
        first = threading.Thread(target=lambda: {call})
        first.start()
        children = []
        for pause in [0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1]:
            time.sleep(pause)
            if (child := os.fork()) == 0:
                signal.alarm(100)
                {call}
                os._exit(0)
            children.append(child)
        first.join()
        sys.exit(any([os.waitpid(child, 0)[1] for child in children]))
    """
    subprocess.run([sys.executable, "-W", "ignore", "-c", program, folder], check=True)
