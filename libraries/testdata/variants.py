"""The redis-py adapter with one change, named by the first argument."""

import sys
import time

import redis_py_lock as adapter

acquire = adapter.acquire


def acquire_and_dawdle(request: adapter.Request) -> adapter.Message:
    """A correct lock, one of whose answers comes after its lease has run out."""
    answer = acquire(request)
    if request["id"] == 7:
        time.sleep(1.2 * request["ttl_ms"] / 1000)
    return answer


def delete(request: adapter.Request) -> adapter.Message:
    """A flawed release, which does not check the owner."""
    adapter.client.delete(request["key"])
    return {"ok": True}


if sys.argv[1] == "late-answer":
    adapter.acquire = acquire_and_dawdle
else:
    adapter.release = delete
adapter.main()
