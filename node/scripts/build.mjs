/**
 * Builds the package: the native library in the release profile, and then the TypeScript.
 *
 * `MNEMOLOG_NODE_LIBRARY` names a library that is already built for this platform, to pack in its place.
 */

import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

/** `npm pack` prints the tarball's name, so nothing else goes to standard output. */
function run(program, ...given) {
  const stdio = ["ignore", "pipe", "inherit"];
  return execFileSync(program, given, { cwd: root, encoding: "utf8", stdio, maxBuffer: 1 << 28 });
}

function buildLibrary() {
  const flags = ["--release", "--locked", "--package", "mnemolog-node"];
  const lines = run(
    process.env.CARGO ?? "cargo",
    "build",
    ...flags,
    "--message-format=json-render-diagnostics",
  );
  const messages = lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { filenames } = messages.findLast((it) => it.target?.name === "mnemolog_node");
  return filenames.find((name) => /\.(so|dylib|dll)$/.test(name));
}

const given = process.env.MNEMOLOG_NODE_LIBRARY;
const library = given ? resolve(given) : buildLibrary();
// These are from an earlier build, or are the tests' link, which a copy would write through.
for (const name of readdirSync(root).filter((it) => /^LICENSE-|\.node$/.test(it)))
  rmSync(join(root, name));
copyFileSync(library, join(root, `mnemolog.${process.platform}-${process.arch}.node`));
for (const name of readdirSync(join(root, "..")).filter((it) => it.startsWith("LICENSE-")))
  copyFileSync(join(root, "..", name), join(root, name));
rmSync(join(root, "dist"), { force: true, recursive: true });
run(process.execPath, createRequire(import.meta.url).resolve("typescript/bin/tsc"), "--noCheck");
