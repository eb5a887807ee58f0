"""redis-py's Lock. With the argument "url" its client comes from from_url, and resends nothing."""

import sys

import redis
from clients import by_constructor, shut_down
from protocol import Client, Held, serve
from redis.exceptions import LockNotOwnedError

FROM_URL = sys.argv[1:] == ["url"]


def open_client(urls: list[str]) -> Client:
    client = redis.Redis.from_url(urls[0]) if FROM_URL else by_constructor(urls[0])

    def acquire(key: str, ttl: float, wait: float | None) -> Held | None:
        lock = client.lock(key, timeout=ttl, blocking_timeout=wait)

        def release() -> bool:
            try:
                lock.release()
            except LockNotOwnedError:
                return False
            return True

        return Held(int(ttl * 1000), release) if lock.acquire() else None

    return Client(acquire, lambda: shut_down(client))


serve(f"redis-py {redis.__version__}", open_client)
