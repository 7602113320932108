import queue
from datetime import datetime, timedelta, timezone

import pytest
from conftest import eventually, texts

import mnemolog


@pytest.mark.parametrize("content", ["text", "", b"\x00\xff", b"", {"a": [1, None]}, [], 7, None])
def test_a_note_comes_back_with_its_type(ana, content):
    assert ana.set_note("n", content).version == 1
    for note in (ana.note("n"), next(ana.export())):
        assert (note.content, type(note.content)) == (content, type(content))


def test_a_batch_of_notes_lands_whole_or_not_at_all(ana):
    ana.edit_notes(mnemolog.NoteBatch().set("a/1", "x").set("a/2", "y").set("b", "z"))
    with pytest.raises(mnemolog.ConflictError):
        ana.edit_notes(mnemolog.NoteBatch().delete_prefix("a/").delete("b", if_version=2))
    listed = ana.notes("a/", reverse=True, content=False)
    assert [(note.name, note.content) for note in listed] == [("a/2", None), ("a/1", None)]
    ana.edit_notes(mnemolog.NoteBatch().delete_prefix("a/"))
    assert [ana.delete_note("b"), ana.delete_note("b"), ana.notes()] == [True, False, []]


def test_a_document_is_found_by_passage(ana):
    ana.set_document("manual", "The boiler is in the cellar.")
    assert ana.recall("boiler")[0].document == "manual"
    assert ana.delete_document("manual")


def test_a_rule_counts_only_once_approved(ana):
    ana.set_rule("deps", "Install with npm", scope="shop")
    ana.propose_rule("deps", "Install with pnpm", steps=["pnpm install"], scope="shop")
    assert texts(ana.rules(scope="shop")) == ["Install with npm"]
    assert [rule.form for rule in ana.proposed_rules()] == ["procedure"]
    ana.approve_rule("deps", scope="shop")
    assert ana.find_rules("install", scope="shop")[0].steps == ["pnpm install"]
    assert "+Install with pnpm" in ana.diff_rule("deps", 1, 2, scope="shop")
    assert ana.rollback_rule("deps", scope="shop").text == "Install with npm"
    ana.retire_rule("deps", scope="shop")
    assert ana.rule("deps", scope="shop") is None
    assert {rule.status for rule in ana.rule_history("deps", scope="shop")} == {"retired"}


def test_each_trigger_makes_its_reminder_due(ana):
    later = ana.remind("later", at=timedelta(hours=1))
    assert timedelta(minutes=55) < later.due - datetime.now(timezone.utc) <= timedelta(hours=1)
    assert ana.remind("weekly", cron="0 9 * * MON", zone="Asia/Tokyo").due.hour == 0
    ana.remind("signalled", on_signal="deployed")
    ana.remind("watched", on_episode={"containing": "invoice", "role": "user"})
    assert ana.due_reminders() == []

    assert ana.signal("deployed") == 1
    ana.remember("The INVOICE came")

    taken = ana.take_reminders(lease=timedelta(minutes=1))
    assert sorted(delivery.reminder.text for delivery in taken) == ["signalled", "watched"]
    assert ana.store.take_reminders() == []
    for delivery in taken:
        ana.acknowledge(delivery)
    ana.cancel_reminder(later)
    assert texts(ana.reminders()) == ["weekly"]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_reminder_comes_again_after_its_handler_fails(store, ana):
    attempts = queue.Queue()

    def handle(delivery):
        attempts.put(delivery.attempt)
        assert delivery.attempt > 1

    ana.remind("now", at=timedelta(0))
    store.on_reminder(handle, lease=0.5)
    assert [attempts.get(timeout=60), attempts.get(timeout=60)] == [1, 2]
    eventually(lambda: not ana.reminders())


def test_a_context_keeps_its_budget(ana):
    ana.store.user("team").set_rule("tone", "Answer briefly")
    for turn in range(40):
        ana.remember(f"Turn {turn} is about the garden", session="monday")
    prompt = ana.context("garden", session="monday", budget=200, shared="team")
    assert prompt.tokens <= 200
    assert "Answer briefly" in str(prompt)
    assert prompt.messages[-1] == {"role": "user", "content": "Turn 39 is about the garden"}
    assert ana.window("monday", 200).turns[-1].text == "Turn 39 is about the garden"
