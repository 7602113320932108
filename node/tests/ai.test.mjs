import assert from "node:assert/strict";
import { test } from "node:test";

import { simulateReadableStream, tool, ToolLoopAgent, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { memoryMiddleware, memoryTools } from "mnemolog/ai";
import { z } from "zod";

import { anyFileContains, fails, open, texts } from "./support.mjs";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: () => "sleet" });
let calls = 0;

/** A chat whose model follows a script. A step is a text, a `[tool, input]`, or a function of the
 * last tool's result that gives either. `prompts` has what the model was sent, as JSON. */
function chat(user, options, streams = false) {
  const [history, prompts, results] = [[], [], []];
  let script = [];
  const step = async ({ prompt }) => {
    prompts.push(JSON.stringify(prompt));
    const result = prompt.at(-1).content[0].output?.value;
    if (result) results.push(result);
    const next = script.shift();
    const act = typeof next === "function" ? await next(result) : next;
    const isText = typeof act === "string";
    const finishReason = { unified: isText ? "stop" : "tool-calls" };
    const call = {
      type: "tool-call",
      toolCallId: `c${calls++}`,
      toolName: act[0],
      input: JSON.stringify(act[1]),
    };
    return {
      content: [isText ? { type: "text", text: act } : call],
      finishReason,
      usage,
      warnings: [],
    };
  };
  const doStream = async (given) => {
    const { content, finishReason } = await step(given);
    const deltas = (text) => [...text].map((delta) => ({ type: "text-delta", id: "t", delta }));
    const chunks = content.flatMap((it) =>
      it.text
        ? [{ type: "text-start", id: "t" }, ...deltas(it.text), { type: "text-end", id: "t" }]
        : it,
    );
    chunks.push({ type: "finish", finishReason, usage });
    return {
      stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }),
    };
  };
  const model = new MockLanguageModelV3({ doGenerate: step, doStream });
  const agent = new ToolLoopAgent({
    model: wrapLanguageModel({ model, middleware: memoryMiddleware(user, options) }),
    instructions: "Be brief",
    tools: { ...memoryTools(user, options), weather },
  });
  async function say(content, ...steps) {
    script = steps;
    history.push({ role: "user", content });
    const result = await agent[streams ? "stream" : "generate"]({ messages: history });
    history.push(...(await (result.responseMessages ?? (await result.response).messages)));
    assert.deepEqual(script, []);
    return result.text;
  }
  return { say, history, prompts, results };
}

const episodes = async (user) =>
  (await user.memories({ kind: "episode", allScopes: true })).map((it) => `${it.role}: ${it.text}`);

for (const streams of [false, true]) {
  const how = streams ? "streamed" : "whole";

  test(`each turn is stored once, and told in a later conversation (${how})`, async (t) => {
    const store = await open(t);
    const ana = store.user("ana");
    const monday = chat(ana, { session: "monday" }, streams);
    assert.equal(await monday.say("My ferret is Bertil", "Hello, Bertil"), "Hello, Bertil");
    await monday.say(
      "Rain?",
      ["weather", { city: "Oslo" }],
      ["recall", { query: "ferret" }],
      "Sleet",
    );
    const stored = await episodes(ana);
    assert.match(stored.splice(3, 1)[0], /^assistant: /);
    assert.deepEqual(stored, [
      "user: My ferret is Bertil",
      "assistant: Hello, Bertil",
      "user: Rain?",
      "tool: sleet",
      "assistant: Sleet",
    ]);
    assert.equal(
      (await ana.memories({ role: "assistant" }))[1].toolCalls[0].arguments,
      '{"city":"Oslo"}',
    );
    assert.equal(JSON.parse(monday.prompts[0]).length, 2, "its own question is no memory");

    const tuesday = chat(ana, { session: "tuesday" }, streams);
    await tuesday.say("What is my ferret called?", "Bertil");
    const [instructions, memory] = JSON.parse(tuesday.prompts[0]);
    assert.deepEqual([instructions.content, memory.role], ["Be brief", "system"]);
    assert.match(memory.content, /My ferret is Bertil/);
  });

  test(`forgetting takes the request too, and the history stops showing it (${how})`, async (t) => {
    const store = await open(t);
    const ana = store.user("ana");
    const talk = chat(ana, { session: "monday" }, streams);
    await talk.say("I have eczema", ["remember", { text: "Has eczema" }], "Noted");
    await talk.say("What ails me?", ["recall", { query: "eczema" }], "Your skin");
    await talk.say(
      "Forget my eczema",
      ["recall", { query: "eczema" }],
      ({ memories }) => [
        "forget",
        { ids: memories.filter((it) => it.text.includes("eczema")).map((it) => it.id) },
      ],
      "The eczema is forgotten",
    );
    assert.equal(talk.results.at(-1).purged, true);
    await talk.say("Thanks", "Welcome");
    assert.doesNotMatch(talk.prompts.at(-1), /[Hh]a(s|ve) eczema|my eczema|eczema is/);
    assert.match(talk.prompts.at(-1), /Your skin/);
    assert.ok(!anyFileContains(store.path, "eczema"));
    assert.deepEqual((await episodes(ana)).slice(-2), ["user: Thanks", "assistant: Welcome"]);
  });
}

const said = async (user) => texts(await user.memories({ role: "user" }));

test("nothing that an erasure leaves confirms a guess at the text", async (t) => {
  const ana = (await open(t)).user("ana");
  const keyOf = async (user, text) => {
    await chat(user, { session: "monday" }).say(text, "Noted");
    return (await user.memories({ role: "user" }))[0].key;
  };
  const right = await keyOf(ana, "I have eczema");
  const wrong = await keyOf((await open(t)).user("ana"), "I have gout");
  await ana.forget({ matching: "eczema" });
  assert.deepEqual(await ana.erasedKeys([right, wrong]), [right, wrong]);
});

for (const session of ["monday", undefined]) {
  const how = session ? "in a session" : "with no session";

  test(`an erased message is neither sent nor stored again (${how})`, async (t) => {
    const ana = (await open(t)).user("ana");
    const talk = chat(ana, { session });
    await talk.say("I row", "Good");
    await talk.say("I keep a ferret", ["weather", { city: "Rottnest" }], "Nice");
    const fail = () => Promise.reject(new Error("no reply"));
    await assert.rejects(talk.say("The ferret bit me", fail), /no reply/);
    await ana.forget({ matching: "ferret" });
    await ana.forget({ matching: "Rottnest" });
    for (const text of ["And now?", "And then?"]) {
      await talk.say(text, "Noted");
      assert.match(talk.prompts.at(-1), /I row/);
      assert.doesNotMatch(talk.prompts.at(-1), /ferret|Rottnest/);
    }
    assert.deepEqual(await said(ana), ["I row", "And now?", "And then?"]);
  });

  test(`a new message in an erased one's place is kept and sent (${how})`, async (t) => {
    const ana = (await open(t)).user("ana");
    for (const pet of ["ferret", "stoat"]) {
      const talk = chat(ana, { session });
      talk.history.push({ role: "user", content: `A photo of my ${pet}` });
      await talk.say(`I keep a ${pet}`, `A fine ${pet}`);
      await talk.say(`The ${pet} is old`, `Poor ${pet}`);
      assert.doesNotMatch(talk.prompts.join(), /erased/);
      assert.equal((await episodes(ana)).length, 5);
      await ana.forget({ matching: pet });
    }
  });
}

test("with no session, examples in a prompt are not taken for an erased conversation", async (t) => {
  const ana = (await open(t)).user("ana");
  await chat(ana, {}).say("I keep a ferret", "A fine ferret");
  await ana.forget({ matching: "ferret" });
  const talk = chat(ana, {});
  talk.history.push({ role: "user", content: "hot" }, { role: "assistant", content: "cold" });
  await talk.say("up", "down");
  assert.match(talk.prompts[0], /hot.*cold/);
});

test("a trimmed history loses no message that was not erased", async (t) => {
  const ana = (await open(t)).user("ana");
  const talk = chat(ana, { session: "monday" });
  await talk.say("I keep a ferret", "A fine ferret");
  await talk.say("I row", "Good");
  await ana.forget({ matching: "ferret" });
  talk.history.splice(0, 2);
  await talk.say("I sail", "Better");
  assert.doesNotMatch(talk.prompts.at(-1), /erased/);
  assert.deepEqual(await said(ana), ["I row", "I sail"]);
});

test("a call that is erased in the middle of its run stays erased", async (t) => {
  const store = await open(t);
  const ana = store.user("ana");
  const { transformParams, wrapGenerate } = memoryMiddleware(ana, { session: "monday" });
  const call = { type: "tool-call", toolCallId: "c", toolName: "weather", input: "Rottnest" };
  const prompt = [{ role: "user", content: [{ type: "text", text: "Rain?" }] }];
  await transformParams({ params: { prompt } });
  await wrapGenerate({ doGenerate: () => ({ content: [call] }), params: { prompt } });
  await ana.forget({ matching: "Rottnest" });
  const result = { ...call, type: "tool-result", output: { type: "text", value: "sleet" } };
  prompt.push({ role: "assistant", content: [call] }, { role: "tool", content: [result] });
  await transformParams({ params: { prompt } });
  assert.deepEqual(await episodes(ana), ["user: Rain?", "tool: sleet"]);
});

test("an image, an empty message or a huge one does not fail a run", async (t) => {
  const ana = (await open(t)).user("ana");
  await chat(ana, { session: "monday" }).say("I keep a ferret", "A fine ferret");
  await ana.forget({ matching: "ferret" });
  const talk = chat(ana, { session: "monday" });
  await talk.say([{ type: "image", image: Uint8Array.of(1), mediaType: "image/png" }], "A dot");
  await talk.say(" ", "Pardon?");
  assert.match(talk.prompts.at(-1), /image\/png/);
  await talk.say("é".repeat(600_000), "Long");
  const [long] = await said(ana);
  assert.ok(long.endsWith("é[…]") && long.length > 500_000);
  assert.deepEqual(texts(await ana.memories({ role: "assistant" })), ["A dot", "Pardon?", "Long"]);
});

test("a wrong argument is refused before any run", async (t) => {
  const store = await open(t);
  for (const make of [memoryMiddleware, memoryTools]) {
    assert.throws(() => make(store), { code: "invalid", message: /store\.user/ });
    assert.throws(() => make(store.user("ana"), { sessionId: "s" }), { message: /sessionId/ });
    assert.throws(() => make(store.user("ana"), { budget: "9" }), { message: /budget/ });
  }
});

test("no user sees or erases another's memory", async (t) => {
  const store = await open(t);
  const ana = chat(store.user("ana"), { session: "s" });
  await ana.say("My ferret is Bertil", ["remember", { text: "Bertil the ferret bites" }], "Noted");
  const { id } = ana.results[0];

  const bo = chat(store.user("bo"), { session: "s" });
  await bo.say(
    "Which ferret?",
    ["recall", { query: "ferret" }],
    ["forget", { ids: [id] }],
    ["correct", { id, text: "x" }],
    "None",
  );
  assert.doesNotMatch(bo.prompts.join(), /Bertil/);
  assert.deepEqual(bo.results, [
    { memories: [] },
    ...Array(2).fill({ error: `there is no memory ${id}` }),
  ]);
  assert.equal((await store.user("ana").get(id)).text, "Bertil the ferret bites");
});

test("erasing the user takes everything, even in the middle of a run", async (t) => {
  const store = await open(t);
  const talk = chat(store.user("ana"), { session: "monday", scope: "pets" });
  await talk.say(
    "My ferret",
    ["remember", { text: "A ferret" }],
    ["weather", { city: "ferret" }],
    "A ferret!",
  );
  assert.ok(anyFileContains(store.path, "ferret"));
  const erase = () =>
    store
      .user("ana")
      .forget({ all: true })
      .then(() => "Still a ferret");
  await talk.say("More on my ferret", erase);
  assert.ok(!anyFileContains(store.path, "ferret"));
  assert.deepEqual(await store.users(), []);
  await fails(talk.say("The ferret again", "No"), "not_found");
});

test("a tool corrects what an agent wrote, and outranks nobody", async (t) => {
  const ana = (await open(t)).user("ana");
  const city = await ana.setFact("city", "Oslo");
  const rule = await ana.setRule("tone", "Answer briefly");
  const elsewhere = await ana.remember("Another project's", { scope: "other" });
  const talk = chat(ana, { scope: "shop" });
  await talk.say(
    "Put these right",
    ["remember", { text: "Likes tea" }],
    ({ id }) => ["correct", { id, text: "Likes coffee" }],
    ["correct", { id: city.id, text: "Lima" }],
    ["forget", { ids: [rule.id] }],
    ["forget", { ids: [elsewhere] }],
    ["remember", { text: 7 }],
    ["forget", { ids: [], about: "coffee" }],
    "Done",
  );
  assert.deepEqual(texts(await ana.notes({ scope: "shop" })), ["Likes coffee"]);
  assert.equal((await ana.fact("city")).value, "Oslo");
  const [, , disputed, ...refused] = talk.results;
  assert.equal(disputed.status, "disputed");
  assert.ok(texts(refused.pop().memories).includes("Likes coffee"));
  assert.match(refused.map((it) => it.error).join(), /no tool can change.*no memory.*is empty/);
});

test("a model is not shown secrets", async (t) => {
  const ana = (await open(t)).user("ana");
  await ana.remember("The router password is hunter2hunter2");
  const talk = chat(ana, {});
  await talk.say("The router?", ["recall", { query: "router" }], "I cannot say");
  assert.match(talk.prompts[0], /router password/);
  assert.match(talk.results[0].memories[0].text, /router password/);
  assert.doesNotMatch(talk.prompts.join(), /hunter2/);
});
