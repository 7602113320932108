/** Loads the native library, whose source is in `native/`. */

import { readdirSync } from "node:fs";
import { join } from "node:path";

export interface Attached {
  vector?: Float32Array;
  bytes?: Uint8Array;
}

export interface NativePort {
  request(id: number, request: string, json: string, attached: Attached[]): void;
  answer(question: number, text: string, vectors: Float32Array[]): void;
  refuse(question: number, message: string): void;
  dropUser(store: number, user: number): void;
}

interface Native {
  Port: new (listener: (sort: number, id: number, json: string) => void) => NativePort;
  parseTime(text: string): string;
  listCalls(): string;
  callSchemas(name: string): string;
}

const ADVICE = "To build one, run `npm ci && npm pack` in the node folder of mnemolog's source.";

function load(): Native {
  const folder = join(__dirname, "..");
  const platform = `${process.platform}-${process.arch}`;
  const library = { exports: {} };
  try {
    // `require` would follow the link that the tests make to cargo's file, and take it for a script.
    process.dlopen(library, join(folder, `mnemolog.${platform}.node`));
  } catch (cause) {
    const held = readdirSync(folder).flatMap((it) => /^mnemolog\.(.+)\.node$/.exec(it)?.[1] ?? []);
    const hint =
      process.platform === "linux" ? " Those for Linux need glibc, which Alpine lacks." : "";
    const fault = held.includes(platform)
      ? `mnemolog's library for ${platform} cannot be loaded.${hint}`
      : `mnemolog has no library for ${platform}. This copy has: ${held.join(", ") || "none"}.`;
    throw new Error(`${fault} ${ADVICE}`, { cause });
  }
  return library.exports as Native;
}

export const native = load();
