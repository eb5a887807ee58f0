"""Makes and shuts down redis-py clients, on which all the Python libraries run."""

from typing import NoReturn

from redis import Redis, SSLConnection
from redis.connection import parse_url


def by_constructor(url: str) -> Redis:
    """Returns a client as Redis(host, port) makes it, which resends a failed command ten times."""
    options = parse_url(url)  # type: ignore[no-untyped-call]
    if path := options.pop("path", None):
        options["unix_socket_path"] = path
    return Redis(ssl=options.pop("connection_class", None) is SSLConnection, **options)


def shut_down(*clients: Redis) -> None:
    """Ends the clients for good. After Redis.close(), a waiting thread would just connect again."""
    for client in clients:
        pool = client.connection_pool
        pool.connection_class = _refuse
        for connection in (*pool._available_connections, *pool._in_use_connections):
            connection._connect = connection.send_packed_command = _refuse
        pool.disconnect()


def _refuse(*_args: object, **_kwargs: object) -> NoReturn:
    raise RuntimeError("the server is closed")  # No library retries this, as it would a RedisError.
