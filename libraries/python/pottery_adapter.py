"""pottery's Redlock, on three nodes."""

from importlib.metadata import version

import pottery
from clients import shut_down
from protocol import Client, Held, serve
from redis import Redis


def open_client(urls: list[str]) -> Client:
    masters = [Redis.from_url(url) for url in urls]

    def acquire(key: str, ttl: float, wait: float | None) -> Held | None:
        lock = pottery.Redlock(key=key, masters=masters, auto_release_time=ttl)

        def release() -> bool:
            try:
                lock.release()
            except pottery.ReleaseUnlockedLock as error:
                if error.redis_errors:
                    raise
                return False
            return True

        if not lock.acquire(blocking=wait != 0, timeout=wait or -1):
            return None
        return Held(int(ttl * 990) - 2, release)  # The library allows 1% and 2 ms for clock drift.

    return Client(acquire, lambda: shut_down(*masters))


serve(f"pottery {version('pottery')}", open_client, nodes=3)
