// redlock 5.0.0-beta.2: a retry keeps the keys that earlier attempts won, and counts
// them as votes against. After a split vote, the waiter waits for its own keys to expire.
//
//   node redlock-5-blocks-itself.js HOST:PORT HOST:PORT HOST:PORT
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import Redlock from "redlock";

const key = "lockbench:blocks-itself";
const nodes = process.argv.slice(2).map((address) => new Redis(`redis://${address}`));
if (nodes.length !== 3) {
  console.error("Give the HOST:PORT of each of three scratch Redis servers.");
  process.exit(2);
}

// The vote is split: two rivals have one node each, and give it up a second apart.
await nodes[0].set(key, "one rival", "PX", 1000);
await nodes[1].set(key, "another rival", "PX", 2000);

const acquired = new Redlock(nodes, { retryCount: -1 }).acquire([key], 10_000);
if (await Promise.race([acquired, sleep(4000)])) {
  console.log("The waiter got the lock.");
  process.exit(0);
}
const values = await Promise.all(nodes.map((node) => node.get(key)));
console.log(`FAULT: 2 s after its rivals left, the only waiter still waits. The nodes hold its own value: ${values.join(", ")}`);
process.exit(1);
