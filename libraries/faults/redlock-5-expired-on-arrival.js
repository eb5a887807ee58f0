// redlock 5.0.0-beta.2: after a wait longer than the TTL, using runs its routine with
// a lock that it takes to be expired, and never renews it.
//
//   node redlock-5-expired-on-arrival.js HOST:PORT
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import Redlock from "redlock";

const ttl = 2000;
const key = "lockbench:expired-on-arrival";
const connect = () => new Redlock([new Redis(`redis://${address}`)], { retryCount: -1 });
const [address] = process.argv.slice(2);
if (!address) {
  console.error("Give the HOST:PORT of a scratch Redis server.");
  process.exit(2);
}

// The first holder's lock is renewed as it should be, while the second waits.
void connect().using([key], ttl, () => sleep(1.25 * ttl));
await sleep(0.1 * ttl);
await connect().using([key], ttl, async (signal) => {
  if (await Promise.race([connect().acquire([key], ttl), sleep(1.5 * ttl)])) {
    console.log(`FAULT: a third client got the lock during the second's routine. Redis never failed. The signal says: ${signal.error?.message}`);
    process.exit(1);
  }
});
console.log("The lock was renewed.");
process.exit(0);
