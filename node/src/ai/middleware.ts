/** Records a conversation, and tells the model what is remembered. */

import type { LanguageModelMiddleware } from "ai";

import type { User } from "..";
import { ERASED, erasedTurns, isStored, withoutErased } from "./history";
import { checkArguments, type MemoryOptions, WRITER } from "./options";
import {
  isReceipt,
  lastExchange,
  leading,
  MEMORY_TOOLS,
  type Message,
  type Part,
  type Turn,
  turnsOf,
} from "./turns";

const TEXT_BYTES = 1 << 20;

/**
 * For `wrapLanguageModel`. Before each step it stores what is new in the last exchange, and adds the
 * user's context to the instructions. After the step it stores the model's reply.
 */
export function memoryMiddleware(
  given: User,
  options: MemoryOptions = {},
): LanguageModelMiddleware {
  checkArguments(given, options);
  const user = given.writingAs(WRITER);
  const { session, scope, shared, budget = 2000 } = options;

  /** Stores the turns that are new, and gives the id of the user's. An older exchange is left
   * alone: it may be that of a user who was erased since. */
  async function record(messages: readonly Message[]): Promise<string | undefined> {
    const turns = turnsOf(messages, options);
    const exchange = lastExchange(turns);
    const [asked, ...rest] = exchange;
    if (asked?.role !== "user" || exchange.some(isReceipt)) return undefined;
    const stored = await user.getByKey(asked.key);
    // Only a run's first step stores the question. If it is missing later, it was erased meanwhile.
    if (!stored && rest.length > 0 && asked.text.trim()) return undefined;
    const episodes = [];
    for (const turn of rest.length > 0 ? await lastStep(rest) : await request(turns, asked)) {
      const episode = episodeOf(turn);
      if (episode && !(await isStored(user, turn))) episodes.push({ ...episode, session, scope });
    }
    const ids = episodes.length > 0 ? await user.rememberMany(episodes) : [];
    return stored?.id ?? (episodes.at(-1)?.key === asked.key ? ids.at(-1) : undefined);
  }

  async function request(turns: Turn[], asked: Turn): Promise<Turn[]> {
    const before = leading(turns);
    const erased = new Set(before.length > 0 ? await erasedTurns(user, turns, options) : []);
    return [...before.filter((it) => !erased.has(it)), asked];
  }

  /** The model's last message and its tools' results. If there are results, the message was given
   * to the store before, and may have been erased since. */
  async function lastStep(replies: Turn[]): Promise<Turn[]> {
    const start = replies.findLastIndex((it) => it.role === "assistant");
    const step = replies.slice(Math.max(start, 0));
    const [said, ...results] = step;
    const isErased = said && results.length > 0 && (await user.erasedKeys(said.key)).length > 0;
    return isErased ? results : step;
  }

  async function recordReply(prompt: readonly Message[], reply: readonly Part[]): Promise<void> {
    await record([...prompt, { role: "assistant", content: reply }]);
  }

  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const turns = turnsOf(params.prompt, options);
      const own = await record(params.prompt);
      const query = clipped(turns.findLast((it) => it.role === "user")?.text ?? "");
      const { text } = await user.context(query, { budget, scope, shared, without: own });
      const prompt = [...(await withoutErased(user, params.prompt, turns, options))];
      if (text) {
        // It goes after the application's instructions, so that a provider can cache those.
        const place = prompt.findIndex((it) => it.role !== "system");
        prompt.splice(place < 0 ? prompt.length : place, 0, { role: "system", content: text });
      }
      return { ...params, prompt };
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      await recordReply(params.prompt, result.content);
      return result;
    },

    async wrapStream({ doStream, params }) {
      const result = await doStream();
      type Chunk = typeof result.stream extends ReadableStream<infer T> ? T : never;
      const [texts, calls] = [new Map<string, string>(), [] as Part[]];
      const stream = result.stream.pipeThrough(
        new TransformStream<Chunk, Chunk>({
          async transform(part, controller) {
            if (part.type === "text-delta")
              texts.set(part.id, (texts.get(part.id) ?? "") + part.delta);
            if (part.type === "tool-call") calls.push(part);
            // A reply that fails or is cut off is not stored.
            if (part.type === "finish" && part.finishReason.unified !== "error") {
              const said = [...texts.values()].map((text) => ({ type: "text", text }));
              await recordReply(params.prompt, [...said, ...calls]);
            }
            controller.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

/** Nothing, for a turn with nothing to read. The memory tools' calls and results are left out, since
 * a copy would outlive its memory; so is what the model says as it forgets. */
function episodeOf({ key, role, text: whole, calls, answers }: Turn) {
  const text = clipped(whole);
  if (text === ERASED || calls.some((it) => it.name === "forget")) return undefined;
  if (answers)
    return MEMORY_TOOLS.has(answers.name) ? undefined : { key, role, text, toolCallId: answers.id };
  const toolCalls = calls.filter((it) => !MEMORY_TOOLS.has(it.name));
  return toolCalls.length > 0 || text.trim() ? { key, role, text, toolCalls } : undefined;
}

/** As much as a memory can hold, so that a long message does not fail its run. */
function clipped(text: string): string {
  if (Buffer.byteLength(text) <= TEXT_BYTES) return text;
  const room = new Uint8Array(TEXT_BYTES - Buffer.byteLength("[…]"));
  return `${text.slice(0, new TextEncoder().encodeInto(text, room).read)}[…]`;
}
