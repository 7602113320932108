/** The options for opening a store, and their form in `native/options.rs`. */

import { isUint8Array } from "node:util/types";

import { objectReader } from "./arguments";
import { expected, invalid, named } from "./errors";
import { checked, type ModelOptions, nativeModels, type Register } from "./models";
import * as port from "./port";
import * as values from "./values";

/** 32 bytes, or 64 hexadecimal digits. */
export type Key = Uint8Array | string;

/** Keeps one key for each id, as a key management service does. */
export interface KeyStore {
  /** Makes a key, or gives the one that the id has. It must be durable before this returns. */
  create(id: string): Key | PromiseLike<Key>;
  get(id: string): Key | null | undefined | PromiseLike<Key | null | undefined>;
  /** Destroys the key, if there is one. */
  destroy(id: string): unknown;
}

/** How to reach `s3://` locations, where the `AWS_*` variables do not say. Times are in seconds. */
export interface ObjectStorage {
  endpoint?: string;
  region?: string;
  accessKeyId?: string;
  secretAccessKey?: string;
  sessionToken?: string;
  staleness?: number;
  cacheBytes?: number;
  handover?: number;
}

export interface StorageOptions {
  /** Encrypts the store, with keys kept in this folder or bucket. By default `MNEMOLOG_KEYRING`. */
  keyring?: values.Path;
  /** Wraps those keys. By default `MNEMOLOG_MASTER_KEY`. */
  masterKey?: Key | Key[];
  /** Encrypts the store, with keys that a service keeps, in place of a keyring. */
  keyStore?: KeyStore;
  objectStorage?: ObjectStorage;
  /** Hears of what does not fail a call. By default, `process.emitWarning` does. */
  onWarning?: (message: string) => unknown;
}

export interface StoreOptions extends ModelOptions, StorageOptions {
  /** Whether the built-in embedder uses its token table, and not its transformer. By default it does. */
  approximateVectors?: boolean;
  /** Lets writes return without calling any other embedder. The compaction thread then does. */
  deferEmbedding?: boolean;
  /** Whether to run the compaction thread, as by default. Without it, call `upkeep`. */
  background?: boolean;
  readOnly?: boolean;
  /** Whether to make the store if there is none, as by default. */
  create?: boolean;
  /** Whether a call waits for the embedder's download, as by default, or goes by words. */
  waitForModel?: boolean;
  /** Caps the memory that open users' views take. */
  cacheBytes?: number;
  /** How many seconds to wait for another writer of the same user. */
  lockTimeout?: number;
  /**
   * Lets writes return before they reach the disk. A killed process still loses nothing, but a power
   * cut may take about the last second's writes. See `flush`.
   */
  relaxedDurability?: boolean;
}

const flag = { type: "boolean" };
const readPlain = objectReader({
  properties: {
    approximateVectors: flag,
    deferEmbedding: flag,
    background: flag,
    readOnly: flag,
    create: flag,
    waitForModel: flag,
    cacheBytes: { type: "integer" },
    lockTimeout: { type: "number" },
    relaxedDurability: flag,
    objectStorage: { type: "object" },
  },
});

/** The numbers of the functions that it registers are added to `callbacks`. */
export function nativeOptions(options: StoreOptions, callbacks: number[]): object {
  named("the options", () => values.object(options));
  const { embedder, switchEmbedder, chatModel, reranker, tokenCounter, ...others } = options;
  const { keyring, masterKey, keyStore, onWarning = warn, ...plain } = others;
  if (typeof onWarning !== "function") throw expected("a function as onWarning", onWarning);
  const register: Register = (callback) => {
    const number = port.register(callback);
    callbacks.push(number);
    return number;
  };
  const fromEnvironment = (name: string) => (keyStore ? undefined : process.env[name] || undefined);
  const place = keyring ?? fromEnvironment("MNEMOLOG_KEYRING");
  const masters = masterKey ?? fromEnvironment("MNEMOLOG_MASTER_KEY")?.split(",").filter(Boolean);
  return {
    ...(readPlain(plain, []) as object),
    models: nativeModels({ embedder, switchEmbedder, chatModel, reranker, tokenCounter }, register),
    keyring: place === undefined ? undefined : named("keyring", () => values.path(place)),
    masterKeys: named("masterKey", () => [masters ?? []].flat().map(keyText)),
    keyStore: keyStore && register(keeping(keyStore)),
    onWarning: register(async (message: string) => {
      await onWarning(message);
      return "";
    }),
  };
}

function keeping(store: KeyStore): port.Callback {
  for (const method of ["create", "get", "destroy"] as const) {
    if (typeof store[method] !== "function") throw invalid(`keyStore: it has no ${method} method`);
  }
  return async (method: keyof KeyStore, id: string) => {
    const key = await store[method](id);
    const isNone = method === "destroy" || key === undefined || key === null;
    return isNone ? "" : checked(() => keyText(key));
  };
}

export function keyText(key: unknown): string {
  return isUint8Array(key) ? Buffer.from(key).toString("hex") : values.name(key);
}

export function warn(message: string): void {
  process.emitWarning(message, "MnemologWarning");
}
