"""Where each of the host's processes begins."""

import os
import sys
import threading

import msgspec

from dyadscope.live import uploads
from dyadscope.live.wire import Assignment, Serving


def exit_with_host() -> None:
    os.read(lifeline, 1)
    try:
        if assignment.role == "server":
            uploads.remove_own(msgspec.json.decode(assignment.settings, type=Serving))
    finally:
        os._exit(0)


assignment = msgspec.json.decode(sys.stdin.buffer.readline(), type=Assignment)
# On Windows, SciPy's libraries hang as they load while a thread is reading standard input.
lifeline = os.dup(0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
threading.Thread(target=exit_with_host, daemon=True).start()
if assignment.role == "server":
    from dyadscope.live.server import serve

    serve(assignment)
else:
    from dyadscope.live.worker import work

    work(assignment)
