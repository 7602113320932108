/** Gives `Store` and `User` a method for each call that the native library has. */

import { objectReader, type Read } from "./arguments";
import type { Connection } from "./connection";
import { invalid, named } from "./errors";
import type { Attached } from "./native";
import { type Convert, converter } from "./replies";
import { type CallName, CALLS, camelCase } from "./schema";
import { isByHand, type Signature, signatureOf } from "./signatures";
import { isObject, object } from "./values";

/** What a call is made on. `on` is a `Target` of `native/request.rs`. */
export interface Target {
  connection: Connection;
  on: { store: number; user?: [number, string]; asOf?: string; masked?: true; writer?: string };
}

interface Prepared extends Signature {
  read: Read;
  convert: Convert;
}

const prepared = new Map<string, Prepared>();

/** Schemas are read at a call's first use, so that importing the package stays quick. */
function prepare(name: string): Prepared {
  let call = prepared.get(name);
  if (!call) {
    const signature = signatureOf(name);
    const { reply } = signature;
    const item = reply.format === "cursor" ? reply.items : undefined;
    const convert = converter(item ?? reply, reply.$defs);
    call = { ...signature, read: objectReader(signature.arguments), convert };
    prepared.set(name, call);
  }
  return call;
}

/** Converts JSON that has the shape of a call's reply, but came another way. */
export function asReplyOf(name: string, json: unknown): unknown {
  return prepare(name).convert(json);
}

/** Makes a call with all of its fields in one object. */
export async function call(target: Target, name: string, fields: object): Promise<unknown> {
  const { reply, convert } = prepare(name);
  const json = await send(target, name, fields);
  return reply.type === "null" ? undefined : convert(json);
}

function send({ connection, on }: Target, name: string, fields: object): Promise<unknown> {
  const { read, defaults = {} } = prepare(name);
  const given: Record<string, unknown> = { ...fields };
  for (const [field, value] of Object.entries(defaults)) given[camelCase(field)] ??= value;
  const attached: Attached[] = [];
  const json = JSON.stringify(read(given, attached));
  return connection.request({ call: { on, name } }, json, attached);
}

async function* iterate(target: Target, name: string, given: unknown[]): AsyncGenerator {
  const cursor = (await send(target, name, fieldsOf(name, given))) as number;
  for await (const item of target.connection.items(cursor)) yield asReplyOf(name, item);
}

/** Puts a method's positional arguments in one object with its options. */
function fieldsOf(name: string, given: unknown[]): object {
  const { positional, leading } = prepare(name);
  const startsWithOptions = isObject(given[0]) && !("id" in given[0]);
  const names = leading && !startsWithOptions ? [leading] : positional;
  if (given.slice(names.length + 1).some((it) => it !== undefined)) {
    throw invalid(`${camelCase(name)} was given too many arguments`);
  }
  const fields = { ...named("the options", () => object(given[names.length] ?? {})) };
  for (const [place, field] of names.map(camelCase).entries()) {
    if (given[place] === undefined) {
      // The engine would take a missing content for `null`, and overwrite a note with that.
      if (field !== "content" || fields[field] !== undefined) continue;
      throw invalid(`${field} is required`);
    }
    if (fields[field] !== undefined) throw invalid(`${field} was given twice`);
    fields[field] = given[place];
  }
  return fields;
}

export function addMethods<T extends object>(
  prototype: T,
  has: (call: CallName) => boolean,
  targetOf: (self: T) => Target,
): void {
  for (const { name } of CALLS.filter((it) => has(it) && !isByHand(it.name))) {
    const run = async (self: T, given: unknown[]) =>
      call(targetOf(self), name, fieldsOf(name, given));
    const method = function (this: T, ...given: unknown[]): unknown {
      const isCursor = prepare(name).reply.format === "cursor";
      return isCursor ? iterate(targetOf(this), name, given) : run(this, given);
    };
    const property = { value: method, writable: true, configurable: true };
    Object.defineProperty(prototype, camelCase(name), property);
  }
}
