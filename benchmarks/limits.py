"""How long the real command takes to refuse input past each limit, under a cap on its memory.

python -m benchmarks.limits
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.dyadscope.live import past_limits
from tests.running import write_hollow_wav


def timed(label: str, attempt: Callable[..., str], *arguments: object) -> None:
    began = time.perf_counter()
    refusal = attempt(*arguments).strip()
    print(f"{time.perf_counter() - began:5.2f} s  {label}: {refusal}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for shape in past_limits.FILES.values():
            path = write_hollow_wav(Path(folder, "talk.wav"), **shape)
            for command in (["replay", "--no-browser"], ["analyze"]):
                timed(command[0], past_limits.give_file, command, path)
        with past_limits.capped_server(folder) as app:
            for route in past_limits.BODIES:
                timed(route, past_limits.send_body, app.url, route)
            timed("a websocket message", past_limits.send_message, app.url)
            timed("opening every page, and one more", past_limits.open_pages, app.url)
