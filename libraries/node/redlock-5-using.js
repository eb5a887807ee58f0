// redlock 5's using, on three nodes. It renews the lock, and aborts a signal when it cannot.
// The library refuses a TTL below 600 ms.
import Redlock, { ExecutionError, ResourceLockedError } from "redlock";
import { installed, serve } from "./protocol.js";
import { NodeFailures, retryCount } from "./redlock-common.js";

/** A Redlock that shows the expiry of its lock, which using keeps to itself. It changes nothing. */
class ObservedRedlock extends Redlock {
  expiration = 0;

  /** @type {Redlock["acquire"]} */
  async acquire(resources, duration, settings) {
    const lock = await super.acquire(resources, duration, settings);
    this.expiration = lock.expiration;
    return lock;
  }

  /** @type {Redlock["extend"]} */
  async extend(existing, duration, settings) {
    const lock = await super.extend(existing, duration, settings);
    this.emit("extended", lock.expiration);
    return lock;
  }
}

await serve({ hello: installed("redlock"), kind: "renewing", nodes: 3 }, (claim) => {
  const redlock = new ObservedRedlock(claim.clients);
  const failures = new NodeFailures();
  redlock.on("error", (error) => error instanceof ResourceLockedError || failures.add(error));
  redlock.on("extended", (expiration) => claim.renewed(expiration - Date.now()));

  return new Promise((resolve, reject) => {
    // The routine is the hold: it answers the acquire when it starts, and returns at the release.
    const using = redlock.using([claim.key], claim.ttlMs, { retryCount: retryCount(claim.waitMs) }, (signal) => {
      signal.addEventListener("abort", claim.lost);
      return new Promise((leave) => {
        resolve({
          validMs: redlock.expiration - Date.now(),
          async release() {
            leave(true);
            return Boolean(await failures.unlessRefused(using, ExecutionError));
          },
        });
      });
    });
    failures.unlessRefused(using, ExecutionError).then(() => resolve(undefined), reject);
  });
});
