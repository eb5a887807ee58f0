// redlock 5's acquire and release, on three nodes.
import Redlock, { ExecutionError, ResourceLockedError } from "redlock";
import { installed, serve } from "./protocol.js";
import { NodeFailures, retryCount } from "./redlock-common.js";

await serve({ hello: installed("redlock"), kind: "fixed", nodes: 3 }, async ({ clients, key, ttlMs, waitMs }) => {
  const redlock = new Redlock(clients);
  const failures = new NodeFailures();
  redlock.on("error", (error) => error instanceof ResourceLockedError || failures.add(error));

  const lock = await failures.unlessRefused(redlock.acquire([key], ttlMs, { retryCount: retryCount(waitMs) }), ExecutionError);
  return (
    lock && {
      validMs: lock.expiration - Date.now(),
      release: async () => Boolean(await failures.unlessRefused(lock.release(), ExecutionError)),
    }
  );
});
