"""The socket that a server listens on."""

import socket

from uno_env import InputError
from uno_env._checks import check_integer


def listening_on(host: str, port: int) -> socket.socket:
    """Return a listening socket whose connections send each reply at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, check_integer("--port", port, 0, 65_535)), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port or --host."
        ) from None
    # Connections inherit this. asyncio switches Nagle's algorithm off only on sockets that it has made itself.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
