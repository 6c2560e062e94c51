import contextlib
import subprocess
import sys

import psutil


@contextlib.contextmanager
def serving_openenv(flags):
    words = [sys.executable, "-m", "uno_agents", "openenv", "--port", "0", *flags.split()]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert {connection.laddr.ip for connection in psutil.Process(server.pid).net_connections()} == {"127.0.0.1"}
            yield address
        finally:
            server.terminate()
        assert "Traceback" not in server.communicate(timeout=30)[1]
