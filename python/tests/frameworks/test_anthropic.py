import json

import anthropic
import httpx2
import pytest
from adapter_contract import Conversations, Script, run_example, weather
from anthropic.lib.tools import BetaAbstractMemoryTool, ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool
from conftest import any_file_contains, texts

from mnemolog.anthropic import Memory, MemoryTool

MODEL = {"model": "scripted", "max_tokens": 100}


def client(script, kind=anthropic.Anthropic, http=httpx2.Client):
    """The real client, whose requests the script answers with no socket."""

    def respond(request):
        body = json.loads(request.content)
        assert b"parsed_output" not in request.content
        step = script.next((body.get("system"), body["messages"]))
        if isinstance(step, str):
            block, reason = {"type": "text", "text": step}, "end_turn"
        else:
            block = {"type": "tool_use", "id": step[0], "name": step[1], "input": step[2]}
            reason = "tool_use"
        reply = {"id": "msg", "type": "message", "role": "assistant", "model": "scripted"}
        usage = {"input_tokens": 1, "output_tokens": 1}
        reply |= {"content": [block], "stop_reason": reason, "usage": usage}
        return httpx2.Response(200, json=reply)

    transport = httpx2.MockTransport(respond)
    return kind(api_key="none", http_client=http(transport=transport, trust_env=False))


class TestRunner(Conversations):
    def chat(self, store, user, session, script, **options):
        memory, messages = Memory(store, user=user, session=session, **options), []

        async def run(text):
            messages.append({"role": "user", "content": text})
            await self.run(script, memory, messages)
            memory.record(messages)

        return run

    async def run(self, script, memory, messages):
        tools = [anthropic.beta_tool(weather), *memory.tools()]
        runner = client(script).beta.messages.tool_runner(
            **MODEL, tools=tools, **memory.inject(messages, "You help.")
        )
        for reply in runner:
            messages += filter(None, [reply, runner.generate_tool_call_response()])

    async def test_a_file_is_the_users_own_and_goes_with_them(self, talk, ana, folder):
        path = {"path": "/memories/pets.md"}
        create = "memory", {"command": "create", **path, "file_text": "Keeps a quokka"}
        await talk("ana", "monday")("Hello", create, "Done")
        view = "Hello", ("memory", {"command": "view", **path}), "Done"
        assert "Keeps a quokka" in await talk("ana", "tuesday")(*view)
        assert "does not exist" in await talk("bo", "tuesday")(*view)
        assert [(it.kind, it.writer.trust) for it in ana.recall("quokka")] == [("note", "agent")]

        ana.forget(all=True)
        assert not any_file_contains(folder, "quokka")


class TestAsyncRunner(TestRunner):
    async def run(self, script, memory, messages):
        @anthropic.beta_async_tool(name="weather")
        async def awaited(city: str) -> str:
            return weather(city)

        api = client(script, anthropic.AsyncAnthropic, httpx2.AsyncClient)
        tools = [awaited, *memory.async_tools()]
        runner = api.beta.messages.tool_runner(**MODEL, tools=tools, **memory.inject(messages))
        async for reply in runner:
            messages += filter(None, [reply, await runner.generate_tool_call_response()])


def test_a_wrong_argument_is_named(store):
    with pytest.raises(TypeError, match="session: expected a str"):
        Memory(store, user="ana", session=7)
    for messages in ("Hello", {"role": "user", "content": "Hello"}, [{"role": "user"}]):
        with pytest.raises(TypeError, match="a list of messages"):
            Memory(store, user="ana").inject(messages)


@pytest.fixture
def files(store):
    tool = MemoryTool(store, user="ana")
    return lambda command, **arguments: tool.call({"command": command, **arguments})


def test_files_behave_as_those_of_the_sdks_own_tool(store, tmp_path):
    a, b, c = "/memories/a.md", "/memories/d/b.md", "/memories/e/b.md"
    commands = [
        {"command": "create", "path": a, "file_text": "one\ntwo\ntwo\n"},
        {"command": "create", "path": a, "file_text": "again"},
        {"command": "create", "path": f"{a}/under", "file_text": ""},
        {"command": "create", "path": b, "file_text": ""},
        {"command": "create", "path": "/memories/d", "file_text": ""},
        *({"command": "str_replace", "path": a, "old_str": it, "new_str": "é"} for it in "txn"),
        *(
            {"command": "insert", "path": b, "insert_line": n, "insert_text": f"{n}"}
            for n in (0, 2, 1)
        ),
        {"command": "insert", "path": a, "insert_line": 1, "insert_text": "new\n"},
        {"command": "rename", "old_path": a, "new_path": b},
        {"command": "rename", "old_path": "/memories/d", "new_path": "/memories/d/in"},
        {"command": "rename", "old_path": "/memories/d", "new_path": "/memories/e"},
        {"command": "delete", "path": "/memories"},
        {"command": "delete", "path": "/memories/d"},
        {"command": "delete", "path": "/memories/e"},
    ]
    views = [{"command": "view", "path": it} for it in (a, b, c)]
    views += [{"command": "view", "path": a, "view_range": it} for it in ([2, 3], [2, -1])]

    def outcome(tool: BetaAbstractMemoryTool, command):
        try:
            reply = tool.call(command)
        except ToolError:
            return "refused"
        return reply if command["command"] == "view" else "done"

    ours, theirs = MemoryTool(store, user="ana"), BetaLocalFilesystemMemoryTool(tmp_path / "sdk")
    for step in (it for command in commands for it in (command, *views)):
        assert outcome(ours, step) == outcome(theirs, step), step


def test_a_listing_goes_two_levels_deep(files):
    assert files("view", path="/memories").endswith("\n0B\t/memories")
    for path in ("a", ".hidden", "d/b", "d/e/c"):
        files("create", path=f"/memories/{path}", file_text="12")
    assert files("view", path="/memories/").splitlines()[1:] == [
        "8B\t/memories",
        "2B\t/memories/a",
        "4B\t/memories/d/",
        "2B\t/memories/d/b",
        "2B\t/memories/d/e/",
    ]


@pytest.mark.parametrize(
    "path",
    [
        *("", "/", "memories/a", "/memories-old/a", "/other", "/memories/..", "/memories/../other"),
        *("/memories/%2e%2e/other", "/memories/..\\other", "/memories/a\nb", "/memories/a\0", None),
        pytest.param("/memories/" + "a" * 2000, id="long"),
    ],
)
def test_no_path_leaves_the_users_files(files, ana, path):
    ana.set_note("anthropic/other", "Not a file")
    files("create", path="/memories/a", file_text="A file")
    for command, arguments in [
        ("view", {"path": path}),
        ("create", {"path": path, "file_text": "x"}),
        ("delete", {"path": path}),
        ("rename", {"old_path": "/memories/a", "new_path": path}),
        ("rename", {"old_path": path, "new_path": "/memories/b"}),
    ]:
        with pytest.raises(ToolError):
            files(command, **arguments)
    assert texts(ana.notes()) == ["A file", "Not a file"]


def test_a_file_is_masked_and_deleting_it_takes_every_version(files, folder):
    files("create", path="/memories/a", file_text="A quokka\nThe password is fernGate81")
    files("rename", old_path="/memories/a", new_path="/memories/b")
    assert files("view", path="/memories/b").endswith("The password is [secret]")
    with pytest.raises(ToolError, match="0 times"):
        files("str_replace", path="/memories/b", old_str="fernG", new_str="")
    files("create", path="/memories/c", file_text="A wombat")
    files("str_replace", path="/memories/c", old_str="wombat", new_str="bilby")

    files("delete", path="/memories/c")

    assert not any_file_contains(folder, "wombat") and not any_file_contains(folder, "bilby")


async def test_the_manuals_example(store, ana):
    script = Script()
    script.steps = [("memory", {"command": "view", "path": "/memories"}), "Noted"]
    await run_example("Anthropic", store=store, client=client(script), model="scripted")
    assert len(ana.episodes()) == 2
