// redis-semaphore's Mutex, as an adapter for lockbench's --exec. See docs/exec.md.
// @ts-check
import { createInterface } from "node:readline";
import { Redis } from "ioredis";
import { Mutex } from "redis-semaphore";

/**
 * @typedef {{id: number, op: "acquire", worker: string, key: string, ttl_ms: number, wait_ms: number}} Acquire
 * @typedef {{id: number, op: "release", worker: string, key: string}} Release
 * @typedef {{ok: boolean, valid_ms?: number} | {error: string}} Answer
 * @typedef {{hello: string, kind: string} | {renewed: number, valid_ms: number} | ({id: number} & Answer)} Message
 */

const client = new Redis((process.env.LOCKBENCH_REDIS ?? "").split(",")[0]);
/** @type {Map<string, Mutex>} */
const held = new Map();

/** @param {Message} message */
const say = (message) => console.log(JSON.stringify(message));

/** @param {Acquire | Release} request */
const holder = (request) => `${request.worker} ${request.key}`;

/** A Mutex that reports its renewals, for which the library has no callback. */
class ReportingMutex extends Mutex {
  /** @param {Acquire} request */
  constructor(request) {
    super(client, request.key, {
      lockTimeout: request.ttl_ms,
      refreshInterval: request.ttl_ms / 3,
      acquireTimeout: request.wait_ms > 0 ? request.wait_ms : Infinity,
      acquireAttemptsLimit: request.wait_ms === 0 ? 1 : Infinity,
      onLockLost: (error) => console.error(error.message), // The default throws, which ends the process.
    });
    this.request = request;
    this._key = request.key; // The library's "mutex:" in front would leave the run's prefix.
  }

  /** @override */
  async _refresh() {
    const sent = performance.now();
    const renewed = await super._refresh();
    if (renewed) {
      say({ renewed: this.request.id, valid_ms: this.request.ttl_ms - (performance.now() - sent) });
    }
    return renewed;
  }
}

/**
 * @param {Acquire} request
 * @returns {Promise<Answer>}
 */
async function acquire(request) {
  const mutex = new ReportingMutex(request);
  if (!(await mutex.tryAcquire())) {
    return { ok: false };
  }
  held.set(holder(request), mutex);
  return { ok: true, valid_ms: request.ttl_ms };
}

/**
 * @param {Release} request
 * @returns {Promise<Answer>}
 */
async function release(request) {
  const mutex = held.get(holder(request));
  held.delete(holder(request));
  const ok = mutex?.isAcquired ?? false;
  await mutex?.release();
  return { ok };
}

await client.ping();
say({ hello: "redis-semaphore 5", kind: "renewing" });
for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Acquire | Release} */
  const request = JSON.parse(line);
  // Requests overlap, so the loop does not wait for the answer.
  (request.op === "acquire" ? acquire(request) : release(request))
    .catch((/** @type {unknown} */ error) => ({ error: String(error) }))
    .then((answer) => say({ id: request.id, ...answer }));
}
process.exit();
