/**
 * Times a recall from Node beside the same recall from Rust, on one store, in alternating rounds.
 *
 *     cargo build --release -p mnemolog-benches --bin probe
 *     (cd node && npm ci && npm run build && node scripts/bench.mjs)
 *
 * The texts and vectors are random, from a fixed seed. Both sides are given the query's vector.
 * Filling the store takes two minutes, before the timing starts.
 */

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

import { Store } from "mnemolog";

const TARGET_RATIO = 1.5;
const DIMENSIONS = 384;

const option = (value) => ({ type: "string", default: value });
const { values: options } = parseArgs({
  options: {
    probe: option(fileURLToPath(new URL("../../target/release/probe", import.meta.url))),
    memories: option("10000"),
    rounds: option("15"),
    seconds: option("1"),
  },
});
const [memories, rounds, seconds] = [options.memories, options.rounds, options.seconds].map(Number);

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const many = (count, make) => Array.from({ length: count }, make);
// A few words are common and most are rare, as in a language.
const word = () => `w${Math.floor(20000 ** random()).toString(36)}`;
const embedded = (words) => ({
  text: many(words, word).join(" "),
  vector: many(DIMENSIONS, () => Math.round(random() * 2000 - 1000) / 1000),
});
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

function summary(numbers, digits) {
  const figures = [median(numbers), Math.min(...numbers), Math.max(...numbers)];
  const [middle, least, most] = figures.map((it) => it.toFixed(digits));
  return `${middle} (${least} to ${most})`;
}

const folder = mkdtempSync(join(tmpdir(), "mnemolog-bench-"));
try {
  const [path, samplePath] = [join(folder, "store"), join(folder, "sample.json")];
  const sample = {
    texts: many(Math.min(memories, 20000), () => embedded(25)),
    queries: many(200, () => embedded(8)),
  };
  writeFileSync(samplePath, JSON.stringify(sample));
  const probe = (task) => {
    const given = [samplePath, JSON.stringify({ store: path, ...task })];
    const printed = execFileSync(options.probe, given, { input: "\n", encoding: "utf8" });
    return JSON.parse(printed.trim().split("\n").at(-1));
  };
  probe({ task: "fill", users: 1, memories });

  const store = await Store.open(path, { background: false });
  const user = store.user("0");
  const queries = sample.queries.map(({ text, vector }) => [text, Float32Array.from(vector)]);
  async function recallsPerSecond() {
    const start = performance.now();
    let done = 0;
    while (performance.now() - start < seconds * 1000) {
      const [text, vector] = queries[done++ % queries.length];
      const hits = await user.recall(text, { vector, limit: 10 });
      if (hits.length !== 10) throw new Error("a recall found too few");
    }
    return (done * 1000) / (performance.now() - start);
  }
  await recallsPerSecond();

  const [rust, node] = [[], []];
  for (let round = 0; round < rounds; round++) {
    rust.push(1000 / probe({ task: "repeat", users: [0], operation: "recall", seconds }));
    node.push(1000 / (await recallsPerSecond()));
  }
  await store.close();
  const ratios = node.map((it, round) => it / rust[round]);
  console.log(`A recall among ${memories}: the median of ${rounds} rounds, and their range`);
  console.log(`Node   ${summary(node, 3)} ms`);
  console.log(`Rust   ${summary(rust, 3)} ms`);
  console.log(`Ratio  ${summary(ratios, 2)}; the target is at most ${TARGET_RATIO}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
