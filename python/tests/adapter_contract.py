"""What every adapter promises, tested through its framework's own agent loop.

A subclass has `chat(store, user, session, script, **options)`. That gives a function which runs
one turn of the conversation, with the script as the model.
"""

import ast
import contextlib
import inspect
import json
import re
from pathlib import Path

import pytest
from conftest import any_file_contains, texts

import mnemolog

_MANUAL = Path(__file__).parents[2] / "docs/frameworks.md"


class Script:
    """A model's part. A step is a reply, a tool's name and arguments, or a function that gives one
    of those."""

    calls = 0

    def __init__(self):
        self.steps, self.sent = [], []

    def next(self, sent):
        """The reply's text, or else the call's id, name and arguments."""
        self.sent.append(str(sent))
        step = self.steps.pop(0)
        step = step() if callable(step) else step
        Script.calls += 1
        return step if isinstance(step, str) else (f"call_{Script.calls}", *step)


async def run_example(heading, **given):
    """Runs the code in the manual's section on one framework."""
    section = _MANUAL.read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    (source,) = re.findall(r"^```python\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)
    done = eval(compile(source, heading, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), given)
    if inspect.isawaitable(done):
        await done


class Tools:
    @pytest.fixture
    def talk(self, store):
        def talk(user, session, **options):
            script = Script()
            run = self.chat(store, user, session, script, **options)

            async def say(text, *steps):
                """Returns all that the model was last sent."""
                script.steps = list(steps or ["Noted"])
                await run(text)
                assert script.steps == []
                return script.sent[-1]

            return say

        return talk

    async def test_what_was_said_reaches_that_user_alone(self, talk):
        await talk("ana", "monday")("We install with pnpm")
        assert "pnpm" in await talk("ana", "tuesday")("How do we install?")
        asking = "How do we install?", ("recall", {"query": "install"}), "No idea"
        assert "pnpm" not in await talk("bo", "monday")(*asking)

    async def test_erasing_the_user_takes_all_that_was_stored(self, talk, ana, folder):
        say = talk("ana", "monday")
        await say("I keep a quokka", ("remember", {"text": "Its name is Zorblax"}), "A wombat too?")
        await say("What do I keep?", ("recall", {"query": "quokka"}), "Just that")
        await talk("bo", "monday")("I keep a numbat")
        assert any_file_contains(folder, "quokka") and any_file_contains(folder, "Zorblax")

        ana.forget(all=True)

        assert not any(any_file_contains(folder, it) for it in ("quokka", "Zorblax", "wombat"))
        assert any_file_contains(folder, "numbat")
        await say("Hello again, I keep a bilby")
        assert any_file_contains(folder, "bilby") and not any_file_contains(folder, "quokka")

    async def test_a_run_cannot_bring_back_a_user_who_is_erased_under_it(self, talk, store, folder):
        def erase():
            store.user("ana").forget(all=True)
            return "remember", {"text": "She keeps a quokka"}

        say = talk("ana", "monday")
        await say("Hello")
        with contextlib.suppress(mnemolog.NotFoundError):
            await say("I keep a quokka", erase, "A quokka!")
        assert store.users() == [] and not any_file_contains(folder, "quokka")

    async def test_a_model_writes_with_an_agents_trust_and_can_correct_itself(self, talk, ana):
        say = talk("ana", "monday")
        await say("Hello", ("remember", {"text": "The boiler is blue"}), "Done")
        (stored,) = ana.recall("boiler")
        assert stored.writer.trust == "agent"

        await say("No", ("correct", {"id": stored.id, "text": "The boiler is red"}), "Done")

        assert texts(ana.recall("boiler")) == ["The boiler is red"]
        asking = "Well?", ("recall", {"query": "boiler"}), "Done"
        assert "The boiler is red" in await talk("ana", "tuesday")(*asking)

    async def test_a_model_cannot_overrule_the_user(self, talk, ana):
        city = ana.set_fact("city", "Lima")
        await talk("ana", "monday")("Hello", ("correct", {"id": city.id, "text": "Oslo"}), "Done")
        assert {(it.value, it.status) for it in ana.facts()} == {
            ("Lima", "current"),
            ("Oslo", "disputed"),
        }

    async def test_a_model_is_shown_no_secret(self, talk):
        await talk("ana", "monday")("My router password is fernGate81")
        sent = await talk("ana", "tuesday")("The router?", ("recall", {"query": "router"}), "No")
        assert "password is [secret]" in sent and "fernGate81" not in sent

    async def test_asking_to_forget_leaves_no_trace(self, talk, ana, folder):
        said = ana.remember("I was treated for scrofula")
        say = talk("ana", "monday")
        await say("I like rowing")
        await say(
            "Forget about my scrofula",
            ("forget", {"ids": [], "about": "scrofula"}),
            ("forget", {"ids": [said]}),
            "I forgot the scrofula",
        )
        assert not any_file_contains(folder, "scrofula")

        assert "scrofula" not in await say("I like sailing")
        assert not any_file_contains(folder, "scrofula")
        assert ana.recall("rowing") and ana.recall("sailing")

    async def test_a_tool_cannot_reach_another_users_memory(self, talk, ana):
        said = ana.remember("I keep a quokka")
        sent = await talk("bo", "monday")("Hello", ("forget", {"ids": [said]}), "Done")
        assert "error" in sent and ana.get(said).text == "I keep a quokka"


class Conversations(Tools):
    """For the adapters that record each message."""

    async def test_each_message_is_recorded_once(self, talk, ana):
        say = talk("ana", "monday")
        await say("Weather in Oslo?", ("weather", {"city": "Oslo"}), "It rains")
        await say("Thanks", ("recall", {"query": "Oslo"}), "Welcome")
        await say("Thanks", "Welcome")
        episodes = ana.episodes()
        assert [(it.role, it.text) for it in episodes] == [
            ("user", "Weather in Oslo?"),
            ("assistant", ""),
            ("tool", "rain"),
            ("assistant", "It rains"),
            *[("user", "Thanks"), ("assistant", "Welcome")] * 2,
        ]
        (call,) = episodes[1].tool_calls
        assert (call.id, json.loads(call.arguments)) == (episodes[2].tool_call_id, {"city": "Oslo"})
        assert {it.session for it in episodes} == {"monday"}

    async def test_an_erased_message_is_neither_sent_nor_stored_again(self, talk, ana, folder):
        say = talk("ana", "monday")
        await say("I like rowing")
        await say("I keep a quokka", ("weather", {"city": "Rottnest"}), "Nice")
        ana.forget(matching="quokka")
        ana.forget(matching="Rottnest")

        for text in ("And now?", "And then?"):
            sent = await say(text)
            assert "rowing" in sent and "quokka" not in sent and "Rottnest" not in sent
        assert not any_file_contains(folder, "quokka")
        assert texts(ana.episodes(role="user")) == ["I like rowing", "And now?", "And then?"]

    async def test_nothing_that_an_erasure_leaves_confirms_a_guess(self, talk, store, ana):
        """Someone with the store can have the adapter make the key of each guess."""
        keys = []
        for user, text in [
            ("ana", "I have scrofula"),
            ("bo", "I have gout"),
            ("cy", "I have gout"),
        ]:
            await talk(user, "monday")(text)
            keys.append(store.user(user).episodes(role="user")[0].key)
        right, wrong, again = keys

        ana.forget(matching="scrofula")

        is_random = wrong != again
        assert ana.erased_keys([right, wrong]) == ([right] if is_random else [right, wrong])

    async def test_a_new_message_in_an_erased_ones_place_is_kept_and_sent(self, talk, ana):
        for pet in ("quokka", "numbat"):
            say = talk("ana", "monday")
            await say(f"I keep a {pet}", f"A fine {pet}")
            sent = await say(f"The {pet} is old", f"Poor {pet}")
            assert f"A fine {pet}" in sent and "[erased]" not in sent
            assert len(ana.episodes()) == 4
            ana.forget(session="monday")

    async def test_a_new_question_is_kept_though_another_had_the_same_reply(self, talk, ana):
        await talk("ana", "monday")("I keep a quokka")
        ana.forget(matching="quokka")
        for text in ("I like rowing", "I like sailing"):
            await talk("ana", "monday")(text)
        assert texts(ana.episodes(role="user")) == ["I like rowing", "I like sailing"]

    async def test_an_empty_or_a_huge_message_does_not_stop_the_conversation(self, talk, ana):
        say = talk("ana", "monday")
        await say(" ", "Pardon?")
        await say("é" * 600_000, "Long")
        await say("Go on", "Noted")
        long, _ = texts(ana.episodes(role="user"))
        assert long.endswith("é[…]") and len(long) > 500_000
        assert texts(ana.episodes(role="assistant")) == ["Pardon?", "Long", "Noted"]

    async def test_what_was_recalled_goes_with_its_memory(self, talk, ana, folder):
        said = ana.remember("My pet is a quokka", session="sunday")
        say = talk("ana", "monday")
        assert "quokka" in await say("What pet?", ("recall", {"query": "pet"}), "A small one")

        ana.forget(said)

        assert not any_file_contains(folder, "quokka")
        assert "quokka" not in await say("And now?")

    async def test_the_context_is_sent_once_and_does_not_echo_the_question(self, talk, ana):
        ana.set_rule("tone", "Answer briefly")
        say = talk("ana", "monday")
        await say("Hello")
        sent = await say("Is the ferry running?")
        assert sent.count("Answer briefly") == sent.count("Is the ferry running?") == 1

    async def test_a_scope_keeps_its_memories(self, talk):
        await talk("ana", "monday", scope="shop")("We install with pnpm")
        asking = "How do we install?", ("recall", {"query": "install"}), "So"
        assert "pnpm" in await talk("ana", "tuesday", scope="shop")(*asking)
        assert "pnpm" not in await talk("ana", "friday", scope="blog")(*asking)


def weather(city: str) -> str:
    """The weather in a city."""
    return "rain"
