/** Keeps what was erased out of the history that an application sends again. */

import type { User } from "..";
import { existing, type MemoryOptions } from "./options";
import {
  isReceipt,
  leading,
  MEMORY_TOOLS,
  type Message,
  type Part,
  textOf,
  type Turn,
} from "./turns";

export const ERASED = "[erased]";
const LONGEST_PAGE = 10_000;

/** The messages, with a mark in place of each erased one before the last exchange. */
export async function withoutErased<M extends Message>(
  user: User,
  messages: M[],
  turns: readonly Turn[],
  options: MemoryOptions,
): Promise<M[]> {
  const earlier = turns.filter((it) => it.exchange !== turns.at(-1)?.exchange);
  if (earlier.length === 0 || (await user.erasureCount()) === 0) return messages;
  const erased = new Set(await erasedTurns(user, turns, options));
  // A request to forget is likely to name what went, and so is its reply.
  const forgetting = new Set(earlier.filter(isReceipt).map((it) => it.exchange));
  const [places, calls] = [new Set<number>(), new Set<string | undefined>()];
  for (const turn of earlier) {
    if (!erased.has(turn) && !forgetting.has(turn.exchange) && !(await quotesErased(user, turn)))
      continue;
    if (turn.answers) calls.add(turn.answers.id);
    else places.add(turn.message);
  }
  return messages.map((message, place) => {
    if (typeof message.content === "string") return message;
    const isErased = (part: Part) =>
      places.has(place) || (part.toolCallId !== undefined && calls.has(part.toolCallId));
    // A provider needs each call to have its result, so those parts stay, emptied.
    const content = message.content.flatMap((part): Part[] => {
      if (!isErased(part)) return [part];
      if (part.type === "tool-call") return [{ ...part, input: {} }];
      return part.type === "tool-result"
        ? [{ ...part, output: { type: "text", value: ERASED } }]
        : [];
    });
    return {
      ...message,
      content: places.has(place) ? [{ type: "text", text: ERASED }, ...content] : content,
    };
  });
}

/** The turns before the last exchange that were erased, as far as their places tell. */
export async function erasedTurns(
  user: User,
  turns: readonly Turn[],
  { session, scope }: MemoryOptions,
): Promise<Turn[]> {
  const earlier = turns.filter((it) => it.exchange !== turns.at(-1)?.exchange);
  const keysOf = (it: Turn) => (it.keyAlone ? [it.key, it.keyAlone] : [it.key]);
  const erased = new Set(await user.erasedKeys(earlier.flatMap(keysOf)));
  // What is sent together with the last message is as new as that.
  for (const turn of leading(turns)) erased.delete(turn.key);
  const suspects = [];
  for (const turn of earlier.filter((it) => keysOf(it).some((key) => erased.has(key)))) {
    // An image alone is never recorded, and so never erased.
    if (!turn.answers && turn.calls.length === 0 && !turn.text.trim()) continue;
    if (!turn.keyAlone || !(await isStored(user, turn))) suspects.push(turn);
  }
  if (suspects.length === 0) return [];
  if (!session) {
    // All such conversations share their places, and this one may never have been recorded.
    for (const turn of earlier) if (await isStored(user, turn)) return suspects;
    return [];
  }
  // Once a history is trimmed, its messages are stored under places that they no longer have.
  const limit = Math.min(2 * turns.length, LONGEST_PAGE);
  const latest = await user.memories({ kind: "episode", session, scope, newestFirst: true, limit });
  const own = new Set(turns.flatMap(keysOf));
  const moved = new Set(latest.flatMap(({ key }) => (key && !own.has(key) ? textOf(key) : [])));
  return suspects.filter((it) => !it.text || !moved.has(textOf(it.key)));
}

export async function isStored(user: User, { key, keyAlone }: Turn): Promise<boolean> {
  return Boolean((await user.getByKey(key)) ?? (keyAlone && (await user.getByKey(keyAlone))));
}

/** Whether it is a result of our tools, for a memory that is gone. */
async function quotesErased(user: User, { answers, text }: Turn): Promise<boolean> {
  if (!answers || !MEMORY_TOOLS.has(answers.name)) return false;
  for (const [, id = ""] of text.matchAll(/"id":"([^"]+)"/g)) {
    if (!(await existing(user, id))) return true;
  }
  return false;
}
