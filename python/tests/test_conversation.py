"""Messages that have no ids, in histories that an application edits or sends twice."""

import pytest
from conftest import texts

from mnemolog._conversation import Conversation, Turn


@pytest.fixture
def conversation(ana):
    return lambda session="monday": Conversation(ana, "test", session)


def history(conversation, *said):
    """The user speaks first, and the two take turns."""
    turns = (Turn("", "assistant" if n % 2 else "user", it) for n, it in enumerate(said))
    return [conversation.placed(*it) for it in enumerate(turns)]


def record(conversation, *said):
    conversation.record_latest(history(conversation, *said))


def blanked(conversation, *said):
    turns = history(conversation, *said)
    erased = conversation.erased(turns)
    return [it.text for it in turns if it.key in erased]


def test_a_trimmed_history_loses_no_message_that_was_not_erased(conversation, ana):
    record(conversation(), "A quokka", "Nice quokka")
    record(conversation(), "A quokka", "Nice quokka", "I row", "Good")
    ana.forget(matching="quokka")

    assert blanked(conversation(), "I row", "Good", "I sail") == []
    record(conversation(), "I row", "Good", "I sail", "Better")
    assert texts(ana.episodes()) == ["I row", "Good", "I sail", "Better"]


def test_trimming_does_not_bring_back_an_erased_message(conversation, ana):
    said = ["One", "1", "A quokka", "Nice quokka", "Two", "2"]
    for end in (2, 4, 6):
        record(conversation(), *said[:end])
    ana.forget(matching="quokka")
    ana.forget(matching="One")

    record(conversation(), *said[2:], "Three", "3")

    assert texts(ana.episodes()) == ["1", "Two", "2", "Three", "3"]


def test_an_erased_message_is_blanked_though_another_has_its_text(conversation, ana):
    record(conversation(), "Yes", "1")
    record(conversation(), "Yes", "1", "Yes", "2")
    ana.forget(ana.episodes()[0])
    assert blanked(conversation(), "Yes", "1", "Yes", "2", "And?") == ["Yes"]


def test_an_image_in_an_erased_messages_place_is_not_blanked(conversation, ana):
    record(conversation(), "A quokka", "Nice")
    ana.forget(matching="quokka")
    assert blanked(conversation(), "", "A cat", "Which breed?") == []


def test_recording_an_exchange_again_does_not_bring_it_back(conversation, ana):
    same = conversation()
    record(same, "A quokka", "Nice")
    ana.forget(matching="quokka")
    record(conversation(), "A quokka", "Nice")
    assert texts(ana.episodes()) == ["Nice"]

    ana.forget(matching="Nice")
    record(same, "A quokka", "Nice")
    assert ana.episodes() == []


def test_a_reply_that_is_recorded_late_is_kept_in_an_erased_ones_place(conversation, ana):
    record(conversation(), "A quokka", "Nice quokka")
    ana.forget(matching="quokka")
    later = conversation()
    record(later, "I row")
    record(later, "I row", "Good", "I sail")
    assert texts(ana.episodes()) == ["I row", "Good", "I sail"]


def test_with_no_session_only_a_history_that_was_recorded_is_blanked(conversation, ana):
    record(conversation(None), "A quokka", "Nice")
    ana.forget(matching="quokka")
    assert blanked(conversation(None), "A quokka", "Nice", "And?") == ["A quokka"]
    assert blanked(conversation(None), "hot", "cold", "up") == []


def test_a_call_with_an_empty_id_is_recorded(conversation, ana):
    call = {"id": "", "name": "weather", "arguments": "{}"}
    turns = [
        Turn("", "assistant", calls=[call]),
        Turn("", "tool", "rain", answers="", tool="weather"),
    ]
    it = conversation()
    it.record([it.placed(*pair) for pair in enumerate(turns)])
    asked, answered = ana.episodes()
    assert asked.tool_calls[0].id == answered.tool_call_id == "weather"
