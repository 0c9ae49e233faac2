#!/usr/bin/env python3
"""Starts a memcached on loopback, checks its answers under a fixed load, and ends it by SIGTERM."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONNECTIONS = 24
ROUNDS = 40
AT_ONCE = 6


def converse(port: int, client: int) -> None:
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        replies = connection.makefile("rb")

        def ask(request: str, last_lines: tuple[str, ...]) -> str:
            connection.sendall(f"{request}\r\n".encode())
            reply = ""
            while line := replies.readline().decode():
                reply += line
                if line.strip() in last_lines:
                    return reply
            raise RuntimeError(f"'{request[:40]}' got '{reply[:200]}'")

        for turn in range(ROUNDS):
            own, shared, value = f"own{client}", f"shared{turn % 5}", "v" * (turn * 37 + 1)
            for key in (own, shared):
                ask(f"set {key} 0 0 {len(value)}\r\n{value}", ("STORED",))
            if f"\r\n{value}\r\n" not in ask(f"get {own}", ("END",)):
                raise RuntimeError(f"{own} has lost its value")
            ask(f"get {shared}", ("END",))
            ask(f"append {shared} 0 0 1\r\nx", ("STORED", "NOT_STORED"))
            ask(f"delete {shared}", ("DELETED", "NOT_FOUND"))
        ask("stats", ("END",))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        ports = Path(folder, "ports")
        options = ["-l", "127.0.0.1", "-p", "-1", "-U", "0", "-t", "4"]
        environment = os.environ | {"MEMCACHED_PORT_FILENAME": str(ports)}
        with subprocess.Popen([sys.argv[1], *options], env=environment) as server:
            try:
                while not ports.exists() and server.poll() is None:
                    time.sleep(0.01)
                port = int(ports.read_text().split()[-1])
                with ThreadPoolExecutor(AT_ONCE) as clients:
                    list(clients.map(converse, [port] * CONNECTIONS, range(CONNECTIONS)))
            finally:
                server.terminate()
    return server.returncode


if __name__ == "__main__":
    sys.exit(main())
