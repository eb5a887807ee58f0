// redis-semaphore 5.8.0: a refresh that fails is not tried again before the lock expires,
// and does not call onLockLost. Its error reaches no caller, so Node exits unless the
// program handles unhandled rejections. If it does, two are inside.
//
//   node redis-semaphore-failed-refresh.js HOST:PORT
import { Redis } from "ioredis";
import { Mutex } from "redis-semaphore";

const [address] = process.argv.slice(2);
if (!address) {
  console.error("Give the HOST:PORT of a scratch Redis server.");
  process.exit(2);
}
const connect = () => new Redis(`redis://${address}`);
const [key, lockTimeout, admin] = ["lockbench:failed-refresh", 3000, connect()];

let warned = false;
const holder = new Mutex(connect(), key, { lockTimeout, onLockLost: () => (warned = true) });
await holder.acquire();

// Redis refuses writes, as when it has lost its replica, until one refresh has failed.
await admin.config("SET", "min-replicas-to-write", 1);
await new Promise((resolve) => {
  process.on("unhandledRejection", resolve);
  setTimeout(resolve, 0.9 * lockTimeout);
});
await admin.config("SET", "min-replicas-to-write", 0);

if ((await new Mutex(connect(), key, { acquireTimeout: lockTimeout }).tryAcquire()) && holder.isAcquired && !warned) {
  console.log("FAULT: a second client has the lock. The first has isAcquired true, and its onLockLost has not been called.");
  process.exit(1);
}
console.log("The holder kept its lock, or was warned.");
process.exit(0);
