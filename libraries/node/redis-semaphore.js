// redis-semaphore's Mutex, which renews at 0.8 of the TTL.
import { Mutex } from "redis-semaphore";
import { installed, serve } from "./protocol.js";

/** A Mutex that reports its renewals, for which the library has no callback. It changes nothing. */
class ObservedMutex extends Mutex {
  /** @param {import("./protocol.js").Claim} claim */
  constructor(claim) {
    super(claim.clients[0], claim.key, {
      lockTimeout: claim.ttlMs,
      ...(claim.waitMs === 0 ? { acquireAttemptsLimit: 1 } : { acquireTimeout: claim.waitMs }),
      onLockLost: claim.lost,
    });
    this.claim = claim;
  }

  /** @override */
  async _refresh() {
    const sent = performance.now();
    const renewed = await super._refresh();
    if (renewed) {
      this.claim.renewed(this.claim.ttlMs - (performance.now() - sent));
    }
    return renewed;
  }
}

await serve({ hello: installed("redis-semaphore"), kind: "renewing" }, async (claim) => {
  const mutex = new ObservedMutex(claim);
  if (!(await mutex.tryAcquire())) {
    return undefined;
  }
  return {
    validMs: claim.ttlMs,
    // The library's release does not say whether the key was still there.
    async release() {
      const held = mutex.isAcquired;
      await mutex.release();
      return held;
    },
  };
});
