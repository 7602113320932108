import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { fails, newPath, open, PACKAGE, pets, run, runModule, TARGET, texts } from "./support.mjs";

test("a store is shared with Python and the command", async (t) => {
  const store = await open(t);
  const ana = store.user("ana");
  await ana.remember("from node");
  const python = `import mnemolog, sys
ana = mnemolog.Store(sys.argv[1], embedder=None, background=False).user("ana")
print(ana.recall("node")[0].text)
ana.remember("from python")`;
  const env = { ...process.env, PYTHONPATH: join(PACKAGE, "../python") };
  assert.equal(await run("python3", ["-c", python, store.path], { env }), "from node");

  const flags = ["--store", store.path, "--user", "ana", "--embedder", "none", "--json"];
  const command = (...given) => run(join(TARGET, "debug/mnemolog"), [...flags, ...given]);
  await command("remember", "from the command");
  assert.match(await command("recall", "node"), /from node/);
  assert.deepEqual(texts(await ana.memories({ kind: "episode" })), [
    "from node",
    "from python",
    "from the command",
  ]);
  await command("forget", "--matching", "node", "--yes");
  assert.deepEqual(await ana.recall("node"), []);
});

test("`require` and `import` give the same classes", async () => {
  const source = `import { createRequire } from "node:module";
    import { memoryTools } from "mnemolog/ai";
    const require = createRequire(process.cwd() + "/");
    console.log(require("mnemolog").Store === Store, require("mnemolog/ai").memoryTools === memoryTools);`;
  assert.equal(await runModule(source), "true true");
});

test("a library that is missing, or cannot be loaded, is named with what to do", async () => {
  const copy = newPath();
  cpSync(join(PACKAGE, "dist"), join(copy, "dist"), { recursive: true });
  const load = () => run(process.execPath, [join(copy, "dist/index.js")]);
  const platform = `${process.platform}-${process.arch}`;

  writeFileSync(join(copy, "mnemolog.aix-ppc64.node"), "");
  await assert.rejects(load(), RegExp(`no library for ${platform}. .*: aix-ppc64. To build one`));
  writeFileSync(join(copy, `mnemolog.${platform}.node`), "");
  await assert.rejects(load(), RegExp(`for ${platform} cannot be loaded.*ERR_DLOPEN_FAILED`, "s"));
});

test("a process waits for a call, and not for an open store or its hung model", async (t) => {
  const path = newPath();
  const source = `let asked;
    const hung = new Promise((resolve) => (asked = resolve));
    const embedder = { name: "hung", dimensions: 2, embed: () => new Promise(asked) };
    const store = await Store.open(path, { embedder, deferEmbedding: true });
    await store.user("ana").remember("first");
    const alive = setInterval(() => {}, 1000);
    await hung;
    clearInterval(alive);
    store.user("ana").remember("not awaited");`;
  await runModule(source, path);
  assert.deepEqual(texts(await (await open(t, {}, path)).user("ana").memories()), [
    "first",
    "not awaited",
  ]);
});

test("a process with relaxed durability loses nothing by exiting", async (t) => {
  const path = newPath();
  const source = `const store = await Store.open(path, { embedder: null, relaxedDurability: true });
    await store.user("ana").remember("flushed");
    await store.flush();
    await store.user("ana").remember("not flushed");
    process.exit(0);`;
  await runModule(source, path);
  const ana = (await open(t, {}, path)).user("ana");
  assert.deepEqual(texts(await ana.memories()), ["flushed", "not flushed"]);
});

test("a process can exit, and a worker be ended, in the middle of a callback", async () => {
  const calling = (end) => `
    const embedder = { name: "e", dimensions: 2, embed: () => new Promise(() => ${end}) };
    await (await Store.open(path, { embedder })).user("ana").remember("x");`;
  await runModule(calling("process.exit(0)"));

  const inWorker = `const { Store } = require("mnemolog");
    const { parentPort, workerData: path } = require("node:worker_threads");
    (async () => { ${calling("parentPort.postMessage(1)")} })();`;
  const source = `import { once } from "node:events";
    import { Worker } from "node:worker_threads";
    const worker = new Worker(${JSON.stringify(inWorker)}, { eval: true, workerData: path, execArgv: [] });
    await once(worker, "message");
    await worker.terminate();
    const store = await Store.open(path, { embedder: null });
    console.log(typeof (await store.user("ana").remember("after")));
    await store.close();`;
  assert.equal(await runModule(source), "string");
});

test(
  "a store that is dropped is closed, but not while a user is held",
  { skip: process.platform !== "linux" },
  async () => {
    const source = `import { readdirSync, readFileSync } from "node:fs";
    import { setTimeout } from "node:timers/promises";
    const threads = () => readdirSync("/proc/self/task").map((it) => readFileSync("/proc/self/task/" + it + "/comm", "utf8"));
    const isOpen = () => { try { return threads().some((it) => /^mnemolog-(?!call)/.test(it)); } catch { return true; } };
    let ana = (await Store.open(path, { embedder: null })).user("ana").masked();
    for (let round = 0; round < 3; round++) { gc(); await setTimeout(10); await ana.remember("x"); }
    console.log(isOpen());
    ana = undefined;
    while (isOpen()) { gc(); await setTimeout(10); }`;
    assert.equal(await runModule(source, newPath(), ["--expose-gc"]), "true");
  },
);

test("closing waits for the calls under way, and refuses later ones", async (t) => {
  const store = await open(t, { embedder: pets });
  const ana = store.user("ana");
  const written = Promise.all(Array.from({ length: 50 }, (_, nth) => ana.remember(`dog ${nth}`)));
  const closed = store.close();
  await fails(ana.recall("dog"), "invalid", /the store is closed/);
  await closed;
  assert.equal((await written).length, 50);
  await store.close();
});

test("a reminder's handler can fail, call the store and close it", async () => {
  const source = `const store = await Store.open(path, { embedder: null });
    const ana = store.user("ana");
    await ana.remind("water the plants", { at: new Date() });
    await store.onReminder(async ({ reminder, attempt, leaseUntil }) => {
      if (attempt === 1) throw new Error("not now");
      await ana.remember("done");
      await store.close();
      console.log(reminder.text, attempt, typeof leaseUntil);
    }, { lease: 1 });`;
  assert.equal(await runModule(source), "water the plants 2 string");
});

test("a delivered reminder is acknowledged by the time that the subscription stops", async (t) => {
  const store = await open(t);
  const ana = store.user("ana");
  const reminder = await ana.remind("water the plants", { at: new Date() });
  let subscribed;
  await new Promise((resolve) => (subscribed = store.onReminder(resolve)));
  await (await subscribed).stop();
  assert.equal((await ana.get(reminder)).done, true);
  await fails(
    store.onReminder(() => {}, { lease: -1 }),
    "invalid",
  );
});
