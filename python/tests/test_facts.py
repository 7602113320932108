import json
from datetime import date, datetime, timezone

import pytest
from conftest import eventually

import mnemolog


def values(facts):
    return [fact.value for fact in facts]


def test_a_fact_holds_for_its_time(ana):
    lima = ana.set_fact("city", "Lima", valid_from=date(2026, 6, 1))
    oslo = ana.set_fact("city", "Oslo", valid_from="2026-01-01")
    assert (oslo.status, oslo.superseded_by) == ("superseded", lima.id)
    assert oslo.valid_until == datetime(2026, 6, 1, tzinfo=timezone.utc)
    assert values(ana.facts(as_of="2026-03-01")) == ["Oslo"]
    assert ana.profile().attributes == {"city": "Lima"}

    with pytest.raises(mnemolog.ConflictError):
        ana.set_fact_if("city", "Rome", expected=None)
    ana.retract(ana.set_fact_if("city", "Rome", expected=lima))
    assert ana.fact("city").value == "Lima"
    ana.end_fact(lima)
    assert ana.fact("city") is None


def test_a_dispute_is_shown_until_it_is_settled(ana):
    own = ana.set_fact("bank_account", "1111")
    ana.set_fact("bank_account", "9999", writer="tool")
    [dispute] = ana.disputes()
    assert (dispute.fact.value, values(dispute.against)) == ("9999", ["1111"])
    hit = ana.recall("1111")[0]
    assert isinstance(hit, mnemolog.Fact)
    assert (hit.value, values(hit.conflicts)) == ("1111", ["9999"])
    ana.settle(own)
    assert ana.disputes() == []


def test_facts_form_a_graph(ana):
    ana.set_fact("knows", "Bo", subject="Ivo", many=True)
    ana.set_fact("employer", "Acme", subject="Bo")
    assert [(edge.from_, edge.to) for edge in ana.path("Ivo", "Acme")] == [
        ("Ivo", "Bo"),
        ("Bo", "Acme"),
    ]
    assert ana.path("Ivo", "Acme", hops=1) is None
    assert {node.name for node in ana.neighbours("Ivo").nodes} == {"Ivo", "Bo"}
    assert len(ana.graph().edges) == 2


def test_consolidation_follows_the_policy(store, ana):
    said = ana.remember("I'm allergic to walnuts")
    store.set_policy(automatic=False)
    store.upkeep()
    assert ana.facts() == []
    assert store.consolidate().facts == 1
    assert [source.id for source in ana.why(ana.facts()[0]).sources] == [said]
    with pytest.raises(TypeError, match="no retention;"):
        store.set_policy(retention=3)


def test_an_agent_can_consolidate(ana):
    said = ana.remember("The hives out back are mine")
    batch = ana.pending()
    good = {"attribute": "hobby", "value": "beekeeping", "sources": [batch.episodes[0].id]}
    submitted = ana.submit(batch, [{**good, "sources": []}, good])
    assert (submitted.facts[0].sources, submitted.rejected[0].proposal) == ([said], 0)
    assert ana.pending() is None


def test_a_function_can_be_the_chat_model(folder):
    async def scripted(request):
        assert [message["role"] for message in request.messages] == ["system", "user"]
        fact = {"attribute": "hobby", "value": "beekeeping", "text": "Keeps bees", "turns": [1]}
        return {"facts": [fact], "importance": [5], "verdicts": [], "contradictions": []}

    with mnemolog.Store(folder, embedder=None, chat_model=scripted) as store:
        store.user("ana").remember("The hives out back are mine")
        fact = eventually(lambda: store.user("ana").fact("hobby"))
        store.user("ana").set_rule("tone", "Answer briefly")
        assert store.user("ana").check_drift() == []
    assert (fact.value, fact.writer.model) == ("beekeeping", "scripted")


def test_an_export_imports_back(ana, tmp_path):
    ana.set_fact("city", "Lima", sources=[ana.remember("Greetings from Lima", vector=[1, 0])])
    ana.set_note("state", b"\x00\xff")
    with mnemolog.Store(tmp_path / "other", embedder=None, background=False) as other:
        assert other.import_memories(ana.export(), user="ana").imported == 3
        moved = other.user("ana")
        assert moved.get(moved.fact("city").sources[0]).text == "Greetings from Lima"
        assert moved.note("state").content == b"\x00\xff"
        assert other.import_memories(ana.export(), user="ana").duplicates == 3


def test_an_import_stores_nothing_unless_all_is_sound(store, tmp_path):
    path = tmp_path / "chat.jsonl"
    lines = [{"user": "ana", "text": "fine"}, {"text": "unclear", "at": "03/04/2026"}]
    path.write_text("\n".join(map(json.dumps, lines)))
    with pytest.raises(mnemolog.InvalidError, match=r"chat.jsonl line 2"):
        store.import_memories(path)
    with pytest.raises(FileNotFoundError):
        store.import_memories(tmp_path / "absent.jsonl")
    assert store.users() == []
    store.import_memories(path, user="bo", date_order="day_first")
    assert (store.users(), store.user("bo").episodes()[0].at.month) == (["ana", "bo"], 4)
