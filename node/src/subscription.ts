/** Delivering reminders to a function. */

import { asReplyOf } from "./calls";
import { type Connection, release } from "./connection";
import { expected } from "./errors";
import type { Delivery } from "./generated";
import { warn } from "./options";
import * as port from "./port";

export type ReminderHandler = (delivery: Delivery) => unknown;

export interface Subscription {
  /** Stops the deliveries, and waits for a handler that is under way, unless that is the caller. */
  stop(): Promise<void>;
}

export async function subscribe(
  connection: Connection,
  handle: ReminderHandler,
  lease: number,
): Promise<Subscription> {
  if (typeof handle !== "function") throw expected("a function", handle);
  const deliver = async (json: unknown) => {
    const [delivery] = asReplyOf("take_reminders", [json]) as [Delivery];
    try {
      await handle(delivery);
    } catch (error) {
      warn(`a reminder's handler threw ${port.describe(error)}`);
      throw error;
    }
    return "";
  };
  const handler = port.register(deliver, false);
  const started = connection.request({ subscribe: { store: connection.handle, lease, handler } });
  let stopping: Promise<void> | undefined;
  const end = async () => {
    try {
      await started.then(
        (subscription) => release(subscription as number),
        () => undefined,
      );
    } finally {
      port.unregister([handler]);
      connection.subscriptions.delete(stop);
      port.letGo();
    }
  };
  const stop = async () => {
    stopping ??= end();
    // The delivering thread waits for the handler, so the handler must not wait for that thread.
    if (port.currentCallback() !== handler) await stopping;
  };
  port.hold();
  connection.subscriptions.add(stop);
  try {
    await started;
  } catch (error) {
    await stop();
    throw error;
  }
  return { stop };
}
