/** From the command's JSON to JavaScript's results, as a reply's schema directs, and back. */

import { isTypedArray, isUint8Array } from "node:util/types";

import { invalid } from "./errors";
import type { Memory } from "./generated";
import { camelCase, definitionName, type Schema, snakeCase, withoutNull } from "./schema";
import * as values from "./values";

/** Renames a record's fields, and makes typed arrays. The caller's own JSON is left as it is. */
export type Convert = (json: unknown) => unknown;

export function converter(schema: Schema, definitions = schema.$defs ?? {}): Convert {
  const records = new Map<string, Convert>();
  const of = (given: Schema): Convert | undefined => {
    const { format, items, $ref } = withoutNull(given);
    if (format === "vector") return (json) => Float32Array.from(json as number[]);
    if (format === "bytes") return (json) => new Uint8Array(Buffer.from(json as string, "base64"));
    // A record can contain itself, so it is looked up when one arrives.
    if ($ref) return (json) => records.get(definitionName($ref))?.(json);
    const convert = items && of(items);
    return convert && ((json) => (json as unknown[]).map(convert));
  };
  for (const [record, { properties = {} }] of Object.entries(definitions)) {
    const fields = new Map(
      Object.entries(properties).map(([key, it]) => [
        key,
        { name: camelCase(key), convert: of(it) },
      ]),
    );
    records.set(record, (json) => {
      const result: Record<string, unknown> = {};
      for (const key in json as object) {
        const [field, value] = [fields.get(key), (json as Record<string, unknown>)[key]];
        const converted = value !== null && field?.convert ? field.convert(value) : value;
        result[field?.name ?? camelCase(key)] = converted;
      }
      return result;
    });
  }
  const convert = of(schema);
  return (json) => (convert && json !== null ? convert(json) : json);
}

/** A memory or a receipt, as the command's JSON has it. That is what is imported and signed. */
export function commandJson(record: unknown): unknown {
  const plain = (value: unknown): unknown => {
    if (isUint8Array(value)) return Buffer.from(value).toString("base64");
    return isTypedArray(value) ? Array.from(values.vector(value)) : value;
  };
  const fields = Object.entries(values.object(record));
  return values.json(Object.fromEntries(fields.map(([key, it]) => [snakeCase(key), plain(it)])));
}

/** What `setNote` was given: a text, bytes or a JSON value. */
export function contentOf(note: Memory): values.Content {
  if (values.object(note).kind !== "note") throw invalid("only a note has content");
  if (note.size && !note.text && !note.bytes) throw invalid("the note came without its content");
  if (note.format === "bytes") return note.bytes ?? new Uint8Array();
  return note.format === "json" ? (JSON.parse(note.text) as values.Content) : note.text;
}
