"""The socket that a server listens on."""

import socket

from uno_env import InputError
from uno_env._toolkit.checks import check_integer


def listening_on(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, check_integer("--port", port, 0, 65_535)), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port or --host."
        ) from None
