"""The socket that both servers listen on."""

import socket

from uno_agents._apps.sockets import listening_on


def test_a_connection_does_not_hold_back_small_replies():
    with listening_on("127.0.0.1", 0) as listening, socket.create_connection(listening.getsockname()):
        connection, _ = listening.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
