// redlock 4's lock and unlock, on three nodes.
import Redlock from "redlock4";
import { installed, serve } from "./protocol.js";
import { NodeFailures, retryCount } from "./redlock-common.js";

await serve({ hello: installed("redlock4"), kind: "fixed", nodes: 3 }, async ({ clients, key, ttlMs, waitMs }) => {
  // @ts-expect-error The library's types are older than this ioredis.
  const redlock = new Redlock(clients, { retryCount: retryCount(waitMs) });
  const failures = new NodeFailures();
  redlock.on("clientError", failures.add);

  const lock = await failures.unlessRefused(redlock.lock(key, ttlMs), Redlock.LockError);
  return (
    lock && {
      validMs: lock.expiration - Date.now(),
      release: async () => (await failures.unlessRefused(lock.unlock().return(true), Redlock.LockError)) ?? false,
    }
  );
});
