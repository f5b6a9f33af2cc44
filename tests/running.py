"""The real `dyadscope` command, started as a user starts it."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from scipy.io import wavfile
from typer.testing import CliRunner

from dyadscope.cli import app

COMMAND = str(Path(sys.executable).with_name("dyadscope"))
PATIENCE = 600
"""Seconds. Only a hang should ever reach it, however busy the machine."""


def run(*arguments, env=None, **options):
    """Run a command to its end. The result has `returncode`, `stdout` and `stderr`."""
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        env=os.environ | (env or {}),
        **options,
    )


def run_here(*arguments):
    """Run a command that succeeds in this process, which spares loading the libraries again."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


class Running:
    """A command that serves the dashboard. As a context manager, it leaves no process behind."""

    def __init__(self, *arguments, env=None, typed="", browser=False, **options):
        self.process = psutil.Popen(
            [COMMAND, *map(str, arguments), *([] if browser else ["--no-browser"])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | (env or {}),
            start_new_session=True,
            **options,
        )
        with self.process.stdin:
            self.process.stdin.write(typed)
        self.lines = []
        self._unread = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def url(self):
        """The dashboard's address, token included, once it is being served."""
        return self.wait_for("Dashboard: ")

    @property
    def folder(self):
        """The first session's folder, once it has ended and its files are written."""
        return Path(self.wait_for("Saved: "))

    @property
    def output(self):
        return "\n".join(self.lines)

    def wait_for(self, start):
        """The rest of the first line that begins with `start`."""
        while not (found := [line for line in self.lines if line.startswith(start)]):
            assert self._next_line(), f"it ended without printing {start!r}:\n{self.output}"
        return found[0].removeprefix(start)

    def child(self, role):
        """Its process for "server", "hearing", "acoustic" or "neural"."""
        (child,) = self.children(role)
        return child

    def children(self, role):
        found = []
        for child in self.process.children():
            with contextlib.suppress(psutil.NoSuchProcess):
                found += [child] if child.cmdline()[-1:] == [role] else []
        return found

    def interrupt(self):
        """Press Ctrl-C, and return the exit status."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.wait()

    def wait(self):
        while self._next_line():
            pass
        return self.process.wait(PATIENCE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in (*self.process.children(recursive=True), self.process):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait(PATIENCE)

    def _read(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self._unread.put(line.rstrip("\n"))
        self._unread.put(None)

    def _next_line(self):
        line = self._unread.get(timeout=PATIENCE)
        if line is None:
            self._unread.put(None)
            return False
        self.lines.append(line)
        return True


def until(condition):
    """Wait for `condition()` to be true, and return it."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def write_wav(path, samples, rate=16_000):
    """`samples` are floats of shape (n,) or (channels, n)."""
    wavfile.write(path, rate, np.round(np.clip(samples, -1, 1).T * 32767).astype(np.int16))
    return path


def write_hollow_wav(path, *, rate, channels, frames):
    """It takes no room on disk."""
    wavfile.write(path, rate, np.zeros((1, channels), np.uint8))
    with path.open("r+b") as file:
        file.seek(40)
        file.write((frames * channels).to_bytes(4, "little"))
        file.truncate(44 + frames * channels)
    return path
