import asyncio
import json

from adapter_contract import Conversations, Script, run_example, weather
from agents import Agent, RunConfig, Runner, RunState, SessionSettings, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from conftest import any_file_contains, texts

from mnemolog.openai_agents import Session


def model(script):
    def respond(call):
        # The API refuses a call with no result, and a result with no call.
        calls, results = (
            [it["call_id"] for it in call.input if it.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        assert calls == results
        step = script.next((call.system_instructions, call.input))
        if isinstance(step, str):
            return [assistant_message(step, item_id=f"msg_{Script.calls}")]
        return [function_call(step[1], step[2], call_id=step[0])]

    return ScriptedModel([ModelStep.respond(respond)] * 20)


class TestRuns(Conversations):
    def chat(self, store, user, session, script, **options):
        session = Session(store, user=user, session_id=session, **options)
        agent = Agent(
            "helper", model=model(script), tools=[function_tool(weather), *session.tools()]
        )
        config = RunConfig(call_model_input_filter=session.inject)
        return lambda text: self.run(agent, text, session=session, run_config=config)

    run = staticmethod(Runner.run)


class TestStreamedRuns(TestRuns):
    async def run(self, *args, **kwargs):
        async for _ in Runner.run_streamed(*args, **kwargs).stream_events():
            pass


def said(text):
    return {"role": "user", "content": text}


async def test_the_history_keeps_any_item_and_can_be_taken_back(store, ana, folder):
    items = [
        {"role": "user", "content": [{"type": "input_image", "image_url": "data:,"}]},
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAA"},
        {"role": "assistant", "content": "A cat"},
        said("I keep a quokka"),
    ]
    await Session(store, user="ana", session_id="a/b").add_items(items)
    session = Session(store, user="ana", session_id="a/b")
    assert await session.get_items() == items
    assert await session.get_items(2) == items[2:] and await session.get_items(0) == []
    assert await Session(store, user="ana", session_id="a").get_items() == []
    session.session_settings = SessionSettings(limit=1)
    assert await session.get_items() == items[3:]

    assert await session.pop_item() == items[3]
    assert not any_file_contains(folder, "quokka")

    await session.clear_session()
    assert await session.get_items() == [] and await session.pop_item() is None
    assert texts(ana.episodes()) == ["A cat"]


async def test_reasoning_is_not_sent_without_the_reply_that_was_erased(store, ana):
    session = Session(store, user="ana", session_id="s")
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": []}
    await session.add_items([said("Hi"), reasoning, {"role": "assistant", "content": "A quokka"}])
    ana.forget(matching="quokka")
    assert await session.get_items() == [said("Hi")]


async def test_masked_arguments_are_still_json(store):
    session = Session(store, user="ana", session_id="s")
    call = {"type": "function_call", "call_id": "c", "name": "pay"}
    given = ['{"password": "fernGate81"}', '{"card": 4111111111111111}']
    await session.add_items([{**call, "arguments": it} for it in given])
    shown = [json.loads(it["arguments"]) for it in await session.get_items()]
    assert shown == [{"password": "[secret]"}, {}]


async def test_writers_of_one_session_lose_nothing(store):
    sessions = [Session(store, user="ana", session_id="s") for _ in range(8)]
    await asyncio.gather(*(it.add_items([said(str(n))]) for n, it in enumerate(sessions)))
    assert sorted(it["content"] for it in await sessions[0].get_items()) == list("01234567")


async def test_a_request_to_forget_goes_when_another_worker_resumes_it(store, ana, folder):
    script = Script()
    script.steps = ["Hi", ("forget", {"ids": [ana.remember("I have scrofula")]}), "It is gone"]

    def worker():
        session = Session(store, user="ana", session_id="s")
        forget = session.tools()[-1]
        forget.needs_approval = True
        return Agent("helper", model=model(script), tools=[forget]), session

    agent, session = worker()
    await Runner.run(agent, "Hello", session=session)
    paused = await Runner.run(agent, "Forget my scrofula", session=session)
    agent, session = worker()
    state = await RunState.from_string(agent, paused.to_state().to_string())
    state.approve(state.get_interruptions()[0])

    assert (await Runner.run(agent, state, session=session)).final_output == "It is gone"
    assert not any_file_contains(folder, "scrofula")
    assert len(await session.get_items()) == 2 and texts(ana.episodes()) == ["Hello", "Hi"]


async def test_the_manuals_example(store, ana):
    script = Script()
    script.steps = ["Noted"]
    await run_example("OpenAI Agents", store=store, model=model(script))
    assert ana.recall("pnpm")
