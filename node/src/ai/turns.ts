/**
 * The AI SDK's messages as turns. A turn's key depends only on the messages, so the middleware and
 * the tools agree on it with no state between them, as do two processes. It is the turn's place, and
 * then a hash of its text. An erasure keeps only the place, which a later message may have too.
 */

import { createHash } from "node:crypto";

import type { MemoryOptions } from "./options";

export const MEMORY_TOOLS = new Set(["remember", "recall", "correct", "forget"]);

const TEXT_MARK = "#text:";

/** What is read of a message, whether it is the application's or as a provider is sent it. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string | readonly Part[];
}

export interface Part {
  type: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  output?: { type: string; value?: unknown };
}

/** One message, or one tool's result. */
export interface Turn {
  key: string;
  /** For a user's message that another follows, the key that it had if it was first sent alone. */
  keyAlone?: string;
  role: "user" | "assistant" | "tool";
  text: string;
  /** The place of its message. */
  message: number;
  /** How many messages the user had sent by then. An exchange starts with each. */
  exchange: number;
  /** The tools that it calls. */
  calls: { id: string; name: string; arguments: unknown }[];
  /** The call whose result it is. */
  answers?: { id: string; name: string };
}

export function turnsOf(messages: readonly Message[], { session, scope }: MemoryOptions): Turn[] {
  let exchange = 0;
  return messages.flatMap(({ role, content }, message): Turn[] => {
    if (role === "system") return [];
    if (role === "user") exchange++;
    const turn = (text: string, calls: Turn["calls"], answers?: Turn["answers"]): Turn => {
      const ids = answers ? [answers.id] : calls.map((it) => it.id);
      const key = (as: string) =>
        `ai:${session ?? ""}:${exchange}:${digest([scope, as, ids])}${TEXT_MARK}${digest(text)}`;
      const leads = role === "user" && messages[message + 1]?.role === "user";
      const keys = leads ? { key: key("lead"), keyAlone: key(role) } : { key: key(role) };
      return { ...keys, role, text, message, exchange, calls, answers };
    };
    const parts: readonly Part[] =
      typeof content === "string" ? [{ type: "text", text: content }] : content;
    const ofType = (type: string) => parts.filter((it) => it.type === type);
    if (role === "tool")
      return ofType("tool-result").map((it) => turn(resultText(it), [], callOf(it)));
    const texts = ofType("text").map((it) => it.text);
    const calls = ofType("tool-call").map((it) => ({ ...callOf(it), arguments: it.input }));
    return [turn(texts.filter(Boolean).join("\n"), calls)];
  });
}

function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
}

/** The part of a key that stands for the text. */
export function textOf(key: string): string | undefined {
  return key.split(TEXT_MARK)[1];
}

function callOf({ toolCallId = "", toolName = "" }: Part): { id: string; name: string } {
  return { id: toolCallId, name: toolName };
}

function resultText({ output }: Part): string {
  if (typeof output?.value === "string") return output.value;
  if (output?.type !== "content") return JSON.stringify(output?.value ?? output?.type ?? null);
  // Files and images are left out.
  return (output.value as Part[]).flatMap((it) => it.text ?? []).join("\n");
}

/** The turns from the user's last message on. */
export function lastExchange(turns: readonly Turn[]): Turn[] {
  return turns.filter((it) => it.exchange === turns.at(-1)?.exchange);
}

/** The user's messages that came just before their last one, with no reply in between. */
export function leading(turns: readonly Turn[]): Turn[] {
  const last = turns.findLastIndex((it) => it.role === "user");
  const before = turns.slice(0, Math.max(last, 0));
  return before.slice(before.findLastIndex((it) => it.keyAlone === undefined) + 1);
}

/** Whether it is the result of a `forget` tool that erased: ours, MCP's, or one like them. */
export function isReceipt({ answers, text }: Turn): boolean {
  return Boolean(answers?.name.includes("forget")) && text.includes('"purged"');
}
