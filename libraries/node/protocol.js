// The adapter's side of lockbench's protocol 2, for any lock on ioredis. See docs/exec.md.
// An adapter gives serve() a function that acquires a lock.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Redis } from "ioredis";

/**
 * @typedef {object} Claim One request for a lock.
 * @property {Redis[]} clients The application server's client for each lock node.
 * @property {string} key
 * @property {number} ttlMs
 * @property {number} waitMs 0 for one attempt, or Infinity.
 * @property {(validMs: number) => void} renewed Call it at once after each renewal.
 * @property {() => void} lost Call it when the library says that the lock is gone.
 *
 * @typedef {object} Held A lock that was acquired.
 * @property {number} validMs
 * @property {() => Promise<boolean>} release Gives false if the library says that the lock was not held.
 *
 * @typedef {(claim: Claim) => Promise<Held | undefined>} Acquire Gives nothing if the wait ran out.
 *
 * @typedef {object} Request A line of input. Each op has only some of the fields.
 * @property {number} id
 * @property {"open" | "acquire" | "release" | "ping" | "close"} op
 * @property {string} server
 * @property {string[]} redis
 * @property {string} topology
 * @property {string} worker
 * @property {string} key
 * @property {number} ttl_ms
 * @property {number} wait_ms
 *
 * @typedef {{ok: boolean, valid_ms?: number} | {error: string}} Answer
 */

/** @param {Record<string, string | number | boolean | undefined>} message */
const say = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);

/** @param {number} ms */
const whole = (ms) => Math.max(0, Math.floor(ms));

/** One application server. */
class Server {
  /** @type {Map<string, Held>} */
  holds = new Map();
  closed = false;

  /** @param {string[]} urls */
  constructor(urls) {
    // With no listener, ioredis would log each failure to connect.
    this.clients = urls.map((url) => new Redis(url).on("error", () => {}));
  }

  /**
   * @param {Request} request
   * @param {Acquire} acquire
   * @returns {Promise<Answer>}
   */
  async acquire({ id, worker, key, ttl_ms, wait_ms }, acquire) {
    const held = await acquire({
      clients: this.clients,
      key,
      ttlMs: ttl_ms,
      waitMs: wait_ms < 0 ? Infinity : wait_ms,
      renewed: (validMs) => say({ renewed: id, valid_ms: whole(validMs) }),
      lost: () => say({ lost: id }),
    });
    if (!held) {
      return { ok: false };
    }
    this.holds.set(`${worker} ${key}`, held);
    if (this.closed) {
      this.close(); // The lock's reply was already on its way.
    }
    return { ok: true, valid_ms: whole(held.validMs) };
  }

  /** @param {Request} request */
  async release({ worker, key }) {
    const held = this.holds.get(`${worker} ${key}`);
    this.holds.delete(`${worker} ${key}`);
    return { ok: (await held?.release()) ?? false };
  }

  close() {
    this.closed = true;
    for (const client of this.clients) {
      client.disconnect();
      // A library would retry a command that fails. One that never settles ends its
      // loop, which the garbage collector then frees.
      client.sendCommand = () => new Promise(() => {});
    }
    // These releases reach no node, but they stop the renewal timers.
    this.holds.forEach((held) => void held.release());
    this.holds.clear();
  }
}

/**
 * Returns the name and the version of an installed package.
 * @param {string} folder Its folder in node_modules.
 */
export function installed(folder) {
  const { name, version } = JSON.parse(readFileSync(new URL(`../node_modules/${folder}/package.json`, import.meta.url), "utf8"));
  return `${name} ${version.replace(/^v/, "")}`;
}

/**
 * Answers requests until the input ends.
 * @param {{hello: string, kind: "fixed" | "renewing", nodes?: number}} hello
 * @param {Acquire} acquire
 */
export async function serve(hello, acquire) {
  /** @type {Map<string, Server>} */
  const servers = new Map();

  /**
   * @param {Request} request
   * @returns {Promise<Answer>}
   */
  async function handle(request) {
    const server = servers.get(request.server);
    switch (request.op) {
      case "open": {
        if (!["standalone", "replica"].includes(request.topology)) {
          return { error: `this adapter has no client for the topology ${request.topology}` };
        }
        const opened = new Server(request.redis);
        servers.set(request.server, opened);
        await Promise.allSettled(opened.clients.map((client) => once(client, "ready")));
        break;
      }
      case "acquire":
        return server?.acquire(request, acquire) ?? { error: "the server is closed" };
      case "release":
        return server?.release(request) ?? { error: "the server is closed" };
      case "close":
        servers.delete(request.server);
        server?.close();
    }
    return { ok: true };
  }

  // Node's default is to exit, and one server's failure must not end the others. So the
  // adapter does as a service with this handler does: it logs the error and goes on.
  process.on("unhandledRejection", (error) => console.error(`unhandled rejection: ${error}`));

  say({ ...hello, protocol: 2 });
  for await (const line of createInterface({ input: process.stdin })) {
    /** @type {Request} */
    const request = JSON.parse(line);
    // Requests overlap, so the loop does not wait for the answer.
    void handle(request)
      .catch((/** @type {unknown} */ error) => ({ error: String(error) }))
      .then((answer) => say({ id: request.id, ...answer }));
  }
  process.exit();
}
