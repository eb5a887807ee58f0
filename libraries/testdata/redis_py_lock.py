"""redis-py's Lock, as an adapter for version 1 of the protocol, which must keep working."""

import json
import os
import sys
import threading
from typing import Literal, TypedDict

import redis
from redis.exceptions import LockNotOwnedError
from redis.lock import Lock


class Request(TypedDict):
    id: int
    op: Literal["acquire", "release"]
    worker: str
    key: str
    ttl_ms: int  # acquire only
    wait_ms: int  # acquire only


class Message(TypedDict, total=False):
    hello: str
    kind: str
    id: int
    ok: bool
    valid_ms: int
    error: str


client = redis.Redis.from_url(os.environ["LOCKBENCH_REDIS"].split(",")[0])
held: dict[tuple[str, str], Lock] = {}
output = threading.Lock()


def say(message: Message) -> None:
    with output:
        print(json.dumps(message), flush=True)


def acquire(request: Request) -> Message:
    ttl_ms, wait_ms = request["ttl_ms"], request["wait_ms"]
    lock = client.lock(
        request["key"],
        timeout=ttl_ms / 1000,
        sleep=min(0.1, ttl_ms / 1000 / 100),  # the default, but in step with --time-scale
        thread_local=False,  # another thread releases it
    )
    if not lock.acquire(blocking=wait_ms != 0, blocking_timeout=wait_ms / 1000 if wait_ms > 0 else None):
        return {"ok": False}
    held[request["worker"], request["key"]] = lock
    return {"ok": True, "valid_ms": ttl_ms}


def release(request: Request) -> Message:
    try:
        held.pop((request["worker"], request["key"])).release()
    except LockNotOwnedError:
        return {"ok": False}
    return {"ok": True}


def serve(request: Request) -> None:
    try:
        answer = acquire(request) if request["op"] == "acquire" else release(request)
    except redis.RedisError as error:
        answer = {"error": str(error)}
    answer["id"] = request["id"]
    say(answer)


def main() -> None:
    say({"hello": f"redis-py {redis.__version__}", "kind": "fixed"})
    # Requests overlap, so each gets a thread. They all end when the input does.
    for line in sys.stdin:
        threading.Thread(target=serve, args=(json.loads(line),), daemon=True).start()


if __name__ == "__main__":
    main()
