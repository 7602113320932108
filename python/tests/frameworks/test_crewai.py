import asyncio
import contextlib
import json
import sqlite3
from datetime import datetime
from typing import Any

import pytest
from adapter_contract import Script, Tools, run_example
from conftest import any_file_contains, texts
from crewai import Agent, BaseLLM, Crew, Memory, Task
from crewai.memory.storage.backend import StorageBackend
from crewai.memory.types import MemoryRecord

from mnemolog.crewai import Storage

CREWS_LOG = "latest_kickoff_task_outputs.db"


@pytest.fixture(autouse=True)
def own_crewai_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CREWAI_STORAGE_DIR", str(tmp_path / "crewai"))


class Model(BaseLLM):
    """An agent's turns follow the script. Asked by the memory, it keeps each task's description."""

    model: str = "scripted"
    script: Any = None

    def call(self, messages, *args, from_agent=None, **kwargs):
        if from_agent is None:
            asked = messages[-1]["content"].splitlines()
            tasks = [it.removeprefix("Task: ") for it in asked if it.startswith("Task: ")]
            return json.dumps({"memories": tasks, "suggested_scope": "/talk"})
        step = self.script.next(messages)
        if isinstance(step, str):
            return f"Thought: I know\nFinal Answer: {step}"
        return f"Thought: I need a tool\nAction: {step[1]}\nAction Input: {json.dumps(step[2])}"

    def supports_function_calling(self):
        return False


class TestCrew(Tools):
    def chat(self, store, user, session, script):
        storage, llm = Storage(store, user=user), Model(model="scripted", script=script)
        memory = storage.memory(llm=llm)

        def run(text):
            agent = Agent(role="Helper", goal="Help", backstory="", llm=llm, tools=storage.tools())
            task = Task(description=text, expected_output="A reply", agent=agent)
            Crew(agents=[agent], tasks=[task], memory=memory, cache=True).copy().kickoff()

        return lambda text: asyncio.to_thread(run, text)

    async def test_a_recall_is_not_answered_from_the_crews_cache(self, talk, ana):
        ana.remember("The ferry is late")
        recall, remember = ("recall", {"query": "ferry"}), ("remember", {"text": "A ferry sank"})
        sent = await talk("ana", "monday")("Hello", recall, remember, recall, "Done")
        assert '"kind": "note"' in sent


def record(content, **fields):
    return MemoryRecord(content=content, **fields)


def test_records_are_kept_by_scope_beside_the_users_other_memories(store, ana, folder):
    ana.remember("Not a record")
    storage = Storage(store, user="ana")
    assert isinstance(storage, StorageBackend)
    records = [
        record("A quokka", scope="/a", categories=["pet"], created_at=datetime(2020, 1, 1)),
        record("Two", scope="/a/b/c", metadata={"n": 2}, private=True, source="x", importance=0),
        record("Three", scope="/ab", categories=["pet", "old"]),
    ]
    storage.save(records)
    storage.save(records[2:])

    assert storage.list_records() == records[::-1]
    assert storage.list_records("/a/", limit=1, offset=1) == records[:1]
    assert storage.get_record(records[1].id) == records[1] and storage.get_record("no") is None
    assert (storage.list_scopes(), storage.list_scopes("/a")) == (["/a", "/ab"], ["/a/b"])
    assert storage.list_categories() == {"pet": 2, "old": 1}
    info = storage.get_scope_info("/a")
    assert (info.record_count, info.oldest_record) == (2, datetime(2020, 1, 1))
    assert Storage(store, user="bo").count() == 0

    assert storage.delete(record_ids=[]) == storage.delete("/ab", record_ids=[records[0].id]) == 0
    assert storage.delete(categories=["pet"], older_than=datetime(2021, 1, 1)) == 1
    assert not any_file_contains(folder, "quokka")
    assert storage.delete(metadata_filter={"n": 2}) == 1
    storage.reset()
    assert texts(ana.episodes()) == ["Not a record"]


FIELDS = {"scope": "/", "categories": [], "importance": 0.5}


def test_an_update_keeps_a_secret_and_does_not_bring_back_what_was_erased(store, ana):
    storage = Storage(store, user="ana")
    memory = storage.memory(llm=Model(model="scripted"))
    stored = memory.remember("The password is fernGate81", **FIELDS)

    updated = memory.update(stored.id, categories=["router"])

    assert updated.content == "The password is [secret]"
    assert texts(ana.episodes()) == ["The password is fernGate81"]
    ana.forget(matching="fernGate81")
    storage.update(stored)
    assert storage.count() == 0


def test_it_searches_by_the_vectors_of_another_embedder(store):
    def embed(texts):
        return [[1.0, 0.1] if it in ("A quokka", "animal") else [0.1, 1.0] for it in texts]

    storage = Storage(store, user="ana")
    memory = Memory(storage=storage, embedder=embed, llm=Model(model="scripted"))
    pet = memory.remember("A quokka", **FIELDS)
    memory.remember("The ferry", **FIELDS)
    memory.update(pet.id, categories=["pet"])

    assert memory.recall("animal", depth="shallow")[0].record.id == pet.id
    ((found, score),) = storage.search([1.0, 0.1], min_score=0.9)
    assert found.categories == ["pet"] and score == pytest.approx(1, abs=0.02)


def test_a_crews_own_log_outlives_an_erasure_as_the_manual_says(store, ana, tmp_path):
    script = Script()
    script.steps = ["Noted"]
    ana.set_rule("pet", "Ask after the quokka")
    llm = Model(model="scripted", script=script)
    agent = Agent(role="Helper", goal="Help", backstory="{known}", llm=llm)
    task = Task(description="Hello", expected_output="A reply", agent=agent)
    crew = Crew(agents=[agent], tasks=[task])
    crew.kickoff({"known": Storage(store, user="ana").context()})
    ana.forget(all=True)

    with contextlib.closing(sqlite3.connect(tmp_path / "crewai" / CREWS_LOG)) as log:
        assert "quokka" in "".join(log.iterdump())
        crew.reset_memories("kickoff_outputs")
        assert "quokka" not in "".join(log.iterdump())


async def test_the_manuals_example(store, ana):
    script = Script()
    script.steps = ["Noted"]
    ana.set_rule("tone", "Answer briefly")
    await run_example("CrewAI", store=store, model=Model(model="scripted", script=script))
    assert ana.recall("pnpm") and "Answer briefly" in script.sent[0]
