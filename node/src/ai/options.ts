import { type Memory, MnemologError, User } from "..";
import { objectReader } from "../arguments";
import { expected, named } from "../errors";

/** Give the middleware and the tools the same options. */
export interface MemoryOptions {
  /** The conversation's id. */
  session?: string;
  /** The project that memories are stored in and read from. */
  scope?: string;
  /** Shared spaces that are read too. */
  shared?: string | readonly string[];
  /** The most tokens of memory to add to a prompt. By default 2,000. */
  budget?: number;
}

const readOptions = objectReader({
  properties: {
    session: { type: "string" },
    scope: { type: "string" },
    shared: { items: { type: "string" } },
    budget: { type: "integer" },
  },
});

/** A mistake would otherwise show only in a run, and a misspelt option not at all. */
export function checkArguments(user: unknown, options: unknown): void {
  if (!(user instanceof User)) throw expected("a handle from store.user(id)", user);
  named("the options", () => readOptions(options, []));
}

/** The name that the adapter's writes are recorded under. */
export const WRITER = "ai-sdk";

/** A memory, unless it was erased or is another user's. */
export async function existing(user: User, id: string): Promise<Memory | undefined> {
  try {
    return await user.get(id);
  } catch (error) {
    if (isRefusal(error)) return undefined;
    throw error;
  }
}

/** Whether the arguments were at fault, and not the store. */
export function isRefusal(error: unknown): error is MnemologError {
  return (
    error instanceof MnemologError && ["invalid", "not_found", "conflict"].includes(error.code)
  );
}
