import assert from "node:assert/strict";
import { test } from "node:test";

import { Store } from "mnemolog";

import { fails, newPath, open } from "./support.mjs";

test("a bad argument rejects with its name, and is not quoted", async (t) => {
  const store = await open(t);
  const ana = store.user("ana");
  const circular = {};
  circular.self = circular;
  let doubling = [];
  for (let depth = 0; depth < 60; depth++) doubling = [doubling, doubling];
  function* endless() {
    for (;;) yield "secret";
  }
  const cases = [
    [() => ana.remember(7), /^text: expected a string, not number/],
    [() => ana.remember("secret", "secret"), /^the options: expected an object, not string/],
    [() => ana.remember("secret", { text: "secret" }), /text was given twice/],
    [() => ana.remember("secret", { sesion: "secret" }), /unexpected argument 'sesion'/],
    [() => ana.remember("secret", { role: "secret" }), /^role: it must be one of: user, /],
    [() => ana.remember("secret", { at: new Date("secret") }), /^at: the Date is invalid/],
    [() => ana.remember("secret", { at: "secret" }), /^at: not a time/],
    [() => ana.remember("secret", { at: Date.now() }), /^at: expected a Date or a string/],
    [() => ana.remember("secret", { session: "\ud83d" }), /^session: .* lone surrogate/],
    [() => ana.remember("secret", { vector: [1, NaN] }), /^vector: a number is not finite/],
    [() => ana.remember("secret", { vector: Float32Array.of(NaN) }), /vector/],
    [() => ana.remember("secret", { vector: "secret" }), /^vector: expected an array/],
    [() => ana.remember("secret", { importance: 11 }), /importance/],
    [() => ana.remember("secret", { importance: 300 }), /^importance: .* too large/],
    [
      () => ana.remember("secret", { metadata: new Map() }),
      /^metadata: expected an object, not map/,
    ],
    [() => ana.remember("secret", { metadata: { big: 1n } }), /^metadata: .* not bigint/],
    [() => ana.remember("secret", { metadata: circular }), /contains itself/],
    [() => ana.setNote("n", doubling), /^content: .* limit/],
    [() => ana.setNote("n", undefined), /content is required/],
    [() => store.close({ timout: 1 }), /unexpected argument 'timout'/],
    [() => store.close(5), /expected an object, not number/],
    [() => store.onReminder(() => {}, { leese: 1 }), /unexpected argument 'leese'/],
    [() => Store.open(newPath(), { keyStore: {} }), /^keyStore: it has no create method/],
    [() => ana.erasedKeys(endless()), /^keys: .* limit/],
    [() => ana.recall(), /query is required/],
    [() => ana.recall("secret", { limit: -1 }), /^limit: expected a whole number/],
    [() => ana.recall("secret", {}, 5), /too many arguments/],
    [() => ana.get("secret"), /id/],
    [() => ana.get(Promise.resolve("secret")), /^id: expected a string, not promise/],
    [() => ana.forget(), /give one of/],
    [() => ana.forget(undefined, { session: undefined }), /give one of/],
    [() => store.user("").remember("secret"), /user id/],
    [() => store.importMemories(7), /expected a path or an iterable/],
  ];
  for (const [call, message] of cases) {
    const promise = call();
    await fails(promise, "invalid", message);
    assert.doesNotMatch((await promise.catch((error) => error)).message, /secret/);
  }
  assert.deepEqual(await store.users(), []);
  assert.throws(() => store.user(undefined), /id: expected a string/);
});

test("a bad option is refused before a store is made", async () => {
  const path = newPath();
  const cases = [
    [{ read_only: true }, /unexpected argument 'read_only'/],
    [{ lockTimeout: "5" }, /^lockTimeout: expected a number/],
    [{ embedder: "openai" }, /^embedder: its name must be one of/],
    [{ embedder: () => [] }, /^embedder: expected a model/],
    [{ embedder: { name: "e", embed: () => [] } }, /^embedder: dimensions: /],
    [{ chatModel: { complete: () => "" } }, /^chatModel: name: /],
    [{ chatModel: { folder: path } }, /chatModel cannot be/],
    [{ reranker: { folder: path } }, /store/],
    [{ keyring: path }, /give a keyring with its masterKey/],
    [{ keyring: path, masterKey: "short" }, /64 hexadecimal digits/],
    [{ objectStorage: { accessKeyId: "a" } }, /go together/],
  ];
  for (const [options, message] of cases)
    await fails(Store.open(path, options), "invalid", message);
  await fails(Store.open(path, { create: false }), "not_found");
});

test("what is said survives the crossing", async (t) => {
  const ana = (await open(t)).user("añ😀");
  const stored = async (...given) => ana.get(await ana.remember(...given));
  assert.equal((await stored("a\0b \u2028 😀")).text, "a\0b \u2028 😀");
  assert.equal((await stored("half \ud83d")).text, "half \ufffd");
  const metadata = JSON.parse('{"__proto__": {"a": 1}, "constructor": 0.1}');
  assert.deepEqual((await stored("x", { metadata })).metadata, metadata);
  const loose = { when: new Date(0), unset: undefined };
  assert.deepEqual((await stored("x", { metadata: loose })).metadata, {
    when: "1970-01-01T00:00:00.000Z",
  });
});
