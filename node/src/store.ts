import { objectReader } from "./arguments";
import { addMethods, call, type Target } from "./calls";
import { Connection } from "./connection";
import { type ErrorCode, expected, MnemologError, named } from "./errors";
import type {
  ErasedUser,
  ErasedUsers,
  ImportMemoriesOptions,
  ImportOutcome,
  Policy,
  Receipt,
  Report,
  StoreCalls,
} from "./generated";
import { nativeOptions, type StoreOptions } from "./options";
import { request, unregister } from "./port";
import { commandJson } from "./replies";
import { isOnStore } from "./schema";
import { type ReminderHandler, subscribe, type Subscription } from "./subscription";
import { User } from "./user";
import * as values from "./values";

export interface Store extends StoreCalls {}

/** A folder of memories, with one log for each user. Any number of processes may have it open. */
export class Store {
  readonly #target: Target;

  private constructor(
    /** Where the store is. */
    readonly path: string,
    connection: Connection,
  ) {
    this.#target = { connection, on: { store: connection.handle } };
  }

  static {
    addMethods(this.prototype, isOnStore, (store) => store.#target);
  }

  /** Opens a store, or makes it. By default it is `MNEMOLOG_STORE`, or else the command's own. */
  static async open(path?: values.Path, options: StoreOptions = {}): Promise<Store> {
    const given = path ?? (process.env.MNEMOLOG_STORE || undefined);
    const callbacks: number[] = [];
    try {
      const open = {
        path: given === undefined ? undefined : named("path", () => values.path(given)),
        options: nativeOptions(options, callbacks),
      };
      const [handle, place] = (await request({ open })) as [number, string];
      return new Store(place, new Connection(handle, callbacks));
    } catch (error) {
      unregister(callbacks);
      throw error;
    }
  }

  /** A handle on one user's memory. Nothing is read or written until it is used. */
  user(id: string): User {
    return User.of(this.#target.connection, id);
  }

  /**
   * Erases every user whose id starts with `prefix`, such as a tenant's `acme:`.
   *
   * If some cannot be erased, the others still are, and the error has them as `erased`.
   */
  async forgetUsers(prefix: string): Promise<ErasedUser[]> {
    const { erased, failures } = (await call(this.#target, "forget_users", {
      prefix,
    })) as ErasedUsers;
    if (!failures[0]) return erased;
    const message = `not every user was erased: ${failures.map((it) => it.message).join("; ")}`;
    throw Object.assign(new MnemologError(failures[0].code as ErrorCode, message), { erased });
  }

  /**
   * Loads a file or folder that `mnemolog import` reads, a user's `export()`, or objects like the
   * lines of such a file. All is checked before anything is stored, and importing again adds only
   * what is new.
   */
  async importMemories(
    source: values.Path | Iterable<object> | AsyncIterable<object>,
    options: Omit<ImportMemoriesOptions, "path" | "records"> = {},
  ): Promise<ImportOutcome> {
    const isPath = typeof source === "string" || source instanceof URL;
    const from = isPath ? { path: source } : { records: await jsonLines(source) };
    return (await call(this.#target, "import_memories", { ...options, ...from })) as ImportOutcome;
  }

  /** Changes these fields of the policy, for every process and every user. */
  async setPolicy(changes: Partial<Policy>): Promise<void> {
    const given = Object.entries<unknown>(values.object(changes)).filter(
      (it) => it[1] !== undefined,
    );
    const policy = { ...(await this.policy()), ...Object.fromEntries(given) };
    await call(this.#target, "set_policy", { policy });
  }

  /**
   * Checks that the ledger holds this erasure, and that what it names is gone. Given a whole receipt,
   * it also checks that each field is as the ledger has it.
   */
  async verifyReceipt(receipt: string | Receipt): Promise<Report> {
    const fields = typeof receipt === "string" ? undefined : commandJson(receipt);
    const given = { receipt: values.id(receipt), fields };
    return (await call(this.#target, "verify_receipt", given)) as Report;
  }

  /**
   * Calls `handler` with each reminder of any user as it becomes due, one at a time.
   *
   * Returning acknowledges it. After an error it comes again when the lease, in seconds, runs out.
   * The subscription keeps the process alive until it is stopped or the store is closed.
   */
  async onReminder(
    handler: ReminderHandler,
    options: { lease?: number } = {},
  ): Promise<Subscription> {
    return subscribe(this.#target.connection, handler, seconds(options, "lease") ?? 60);
  }

  /**
   * Refuses further calls, waits for those under way, and stops the store's threads. Each wait is at
   * most `timeout` seconds; `busy` means that a thread is still in a model's call.
   *
   * Every write is then durable. An open store does not keep the process alive.
   */
  async close(options: { timeout?: number } = {}): Promise<void> {
    await this.#target.connection.close(Math.max(0, seconds(options, "timeout") ?? 10));
  }
}

/** Reads options whose only field is a length of time. */
function seconds(options: unknown, field: string): number | undefined {
  const read = objectReader({ properties: { [field]: { type: "number" } } });
  return (read(options ?? {}, []) as Record<string, number | undefined>)[field];
}

async function jsonLines(records: Iterable<object> | AsyncIterable<object>): Promise<Uint8Array> {
  if (!values.isIterable(records) && !(Symbol.asyncIterator in Object(records))) {
    throw expected("a path or an iterable", records);
  }
  const lines: Buffer[] = [];
  for await (const record of records) {
    const json = named(`record ${lines.length + 1}`, () => commandJson(record));
    lines.push(Buffer.from(`${JSON.stringify(json)}\n`));
  }
  return Buffer.concat(lines);
}
