"""Input just past each stated limit, given to the real command under a cap on its memory.

Each attempt returns the words of the refusal.
"""

import contextlib
import http.client
import resource
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from dashboard import limits
from streamer.sources.file import HIGHEST_RATE, LONGEST_HOURS, MOST_CHANNELS
from tests.running import PATIENCE, Running, run

MEMORY_CAP = 400 * 2**20
"""For each process. The longest file below is 690 MB, and the largest upload 8 GiB."""

FILES = {
    "hours": {"rate": 8_000, "channels": 1, "frames": (3600 * LONGEST_HOURS + 1) * 8_000},
    "channels": {"rate": 8_000, "channels": MOST_CHANNELS + 1, "frames": 8_000},
    "Hz": {"rate": HIGHEST_RATE + 1, "channels": 1, "frames": 8_000},
}
BODIES = {
    "/api/replay": limits.UPLOAD_BYTES,
    "/api/voices": limits.VOICE_BYTES,
    "/api/start": limits.START_BYTES,
    "/api/stop": limits.REQUEST_BYTES,
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def capped_server(sessions):
    return Running("serve", "--out", sessions, "--port", 0, preexec_fn=cap_memory)


def give_file(command, path):
    result = run(*command, path, "--out", path.with_name("out"), preexec_fn=cap_memory)
    assert result.returncode == 1, result.stdout + result.stderr
    return result.stderr


def send_body(url, route):
    address = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(address.netloc, timeout=PATIENCE)) as sender:
        headers = {"Content-Length": BODIES[route] + 1}
        sender.request("POST", f"{route}?{address.query}", headers=headers)
        answer = sender.getresponse()
        assert answer.status == 413
        return answer.read().decode()


def send_message(url):
    with _socket(url, "microphone") as socket, pytest.raises(ConnectionClosed) as closed:
        socket.send(bytes(limits.MESSAGE_BYTES + 1))
        socket.recv(PATIENCE)
    return str(closed.value)


def open_pages(url):
    with contextlib.ExitStack() as pages:
        for _ in range(limits.VIEWERS):
            pages.enter_context(_socket(url, "ws")).recv(PATIENCE)
        with _socket(url, "ws") as extra, pytest.raises(ConnectionClosed) as closed:
            extra.recv(PATIENCE)
    return str(closed.value)


def _socket(url, route):
    address = urlsplit(url)
    return connect(f"ws://{address.netloc}/{route}?{address.query}", proxy=None, max_queue=None)
