"""python-redis-lock 4.0.1 on redis-py 8: with an expiry above 5 s, a waiter misses the expiry.

Its BLPOP outlasts the client's default socket timeout. The client then sends the BLPOP
again, ten times, so the waiter does not try for the lock. After about a minute it raises.

    python python_redis_lock_sleeps_on.py HOST:PORT
"""

import sys
import threading

import redis_lock  # type: ignore[import-untyped]
from redis import Redis

KEY, EXPIRE = "lockbench:sleeps-on", 6

if len(sys.argv) != 2:
    print("Give the HOST:PORT of a scratch Redis server.", file=sys.stderr)
    sys.exit(2)
host, port = sys.argv[1].rsplit(":", 1)

redis_lock.Lock(Redis(host, int(port)), KEY, expire=EXPIRE).acquire()  # This holder never releases, as if it had died.
lock = redis_lock.Lock(Redis(host, int(port)), KEY, expire=EXPIRE)
waiter = threading.Thread(target=lock.acquire, daemon=True)
waiter.start()
waiter.join(2 * EXPIRE + 1)

if waiter.is_alive() and not lock.locked():
    print(f"FAULT: the lock expired {EXPIRE + 1} s ago and is free, but its waiter still waits.")
    sys.exit(1)
print("The waiter got the lock.")
