"""The adapter's side of lockbench's protocol 2, for any Python lock. See docs/exec.md.

An adapter gives serve() a function that opens a Client.
"""

import json
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Literal, TypedDict


class Request(TypedDict):
    """A line of input. Each op has only some of the fields."""

    id: int
    op: Literal["open", "acquire", "release", "ping", "close"]
    server: str
    redis: list[str]
    topology: str
    worker: str
    key: str
    ttl_ms: int
    wait_ms: int


class Message(TypedDict, total=False):
    """A line of output."""

    hello: str
    kind: str
    protocol: int
    nodes: int
    id: int
    ok: bool
    error: str
    valid_ms: int


@dataclass
class Held:
    """A lock that was acquired."""

    valid_ms: int
    release: Callable[[], bool]
    """Returns False if the library says that the lock was not held."""


@dataclass
class Client:
    """One application server's instance of the library."""

    acquire: Callable[[str, float, float | None], Held | None]
    """Takes the key, the TTL and the wait, in seconds. A wait of None has no end."""
    close: Callable[[], None]
    """Makes every call of the client fail from now on, without waiting for Redis."""


_output = threading.Lock()


def _say(message: Message) -> None:
    with _output:
        sys.stdout.write(json.dumps(message) + "\n")
        sys.stdout.flush()


def _fail(request: Request, error: Exception) -> None:
    _say({"id": request["id"], "error": f"{type(error).__name__}: {error}"})


class _Server:
    """Gives each hold a thread from its acquire to its release, as an application would."""

    def __init__(self, client: Client) -> None:
        self.client = client
        # A hold's thread waits here for its release request, or for None at close.
        self.releases: dict[tuple[str, str], SimpleQueue[Request | None]] = {}

    def acquire(self, request: Request) -> None:
        releases = self.releases[request["worker"], request["key"]] = SimpleQueue()
        # Python 3.11 looks at every other thread when it starts one that is no daemon.
        threading.Thread(target=self.hold, args=(request, releases), daemon=True).start()

    def hold(self, request: Request, releases: SimpleQueue[Request | None]) -> None:
        wait = None if request["wait_ms"] < 0 else request["wait_ms"] / 1000
        try:
            held = self.client.acquire(request["key"], request["ttl_ms"] / 1000, wait)
            if held is None:
                _say({"id": request["id"], "ok": False})
                return
            _say({"id": request["id"], "ok": True, "valid_ms": held.valid_ms})
            if release := releases.get():
                request = release
                _say({"id": request["id"], "ok": held.release()})
        except Exception as error:  # noqa: BLE001 - Whatever the library raises is the answer.
            _fail(request, error)

    def release(self, request: Request) -> None:
        self.releases.pop((request["worker"], request["key"])).put(request)

    def close(self) -> None:
        self.client.close()
        for releases in self.releases.values():
            releases.put(None)


def serve(library: str, open_client: Callable[[list[str]], Client], nodes: int = 1) -> None:
    """Answers requests until the input ends. open_client gets a URL for each lock node."""
    servers: dict[str, _Server] = {}

    def handle(request: Request) -> None:
        match request["op"]:
            case "acquire":
                return servers[request["server"]].acquire(request)
            case "release":
                return servers[request["server"]].release(request)
            case "open" if request["topology"] not in ("standalone", "replica"):
                raise ValueError(f"this adapter has no client for the topology {request['topology']}")
            case "open":
                servers[request["server"]] = _Server(open_client(request["redis"]))
            case "close" if request["server"] in servers:
                servers.pop(request["server"]).close()
        _say({"id": request["id"], "ok": True})

    _say({"hello": library, "kind": "fixed", "protocol": 2, "nodes": nodes})
    for line in sys.stdin:
        request: Request = json.loads(line)
        try:
            handle(request)
        except Exception as error:  # noqa: BLE001 - One server's failure must not end the others.
            _fail(request, error)
    os._exit(0)  # A normal exit would wait for the threads.
