"""Uploaded recordings must not outlive their replay, however the program ends."""

import contextlib
import os
import time
from pathlib import Path

from dashboard.access import Passes
from dashboard.limits import UPLOADS_FOLDER
from dyadscope.live.wire import Serving

ABANDONED_AFTER_SECONDS = 60


def remove(path: Path) -> None:
    """Windows cannot delete a file that a page is still playing. A later sweep then does."""
    with contextlib.suppress(OSError):
        path.unlink()


def remove_own(serving: Serving) -> None:
    """Delete what this run's server has received, whole or in part."""
    for path in Path(serving.sessions, UPLOADS_FOLDER).glob(f"{Passes(serving.token).host.id}*"):
        remove(path)


def sweep(sessions: Path, *, in_use: Path | None) -> None:
    """Delete what a power cut left: uploads untouched lately. Each host keeps touching its own."""
    with contextlib.suppress(OSError):
        if in_use:
            os.utime(in_use)
        for path in (sessions / UPLOADS_FOLDER).iterdir():
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                remove(path)
