"""python-redis-lock's Lock, whose waiters block on a list."""

import math
import time

import redis_lock  # type: ignore[import-untyped]
from clients import by_constructor, shut_down
from protocol import Client, Held, serve


def wait_for(lock: redis_lock.Lock, expire: int, wait: float | None) -> bool:
    if not wait:
        return bool(lock.acquire(blocking=wait is None))
    # A timeout is in whole seconds and may not exceed the expiry, so a longer wait takes a loop.
    deadline = time.monotonic() + wait
    while (left := deadline - time.monotonic()) > 0:
        if lock.acquire(timeout=min(expire, math.ceil(left))):
            return True
    return False


def open_client(urls: list[str]) -> Client:
    client = by_constructor(urls[0])

    def acquire(key: str, ttl: float, wait: float | None) -> Held | None:
        expire = max(1, int(ttl))  # The library rounds down to whole seconds.
        lock = redis_lock.Lock(client, key, expire=expire)

        def release() -> bool:
            try:
                lock.release()
            except redis_lock.NotAcquired:
                return False
            return True

        return Held(expire * 1000, release) if wait_for(lock, expire, wait) else None

    return Client(acquire, lambda: shut_down(client))


serve(f"python-redis-lock {redis_lock.__version__}", open_client)
