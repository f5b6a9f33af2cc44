"""Whether this computer can run a session. Each check says what it found, or raises the remedy."""

import itertools
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from dyadscope import demo, wiring
from dyadscope.offline import run_stages
from dyadscope.settings import Settings, change
from processors.store.folders import private_folder
from streamer import hearing
from streamer.errors import DyadscopeError
from streamer.event import to_samples
from streamer.health import DEAD_BELOW, decibels
from streamer.models import verify
from streamer.settings import HearingSettings
from streamer.sources.file import Recording
from streamer.sources.microphone import Microphone

LISTENING_SECONDS = 1.5
FREE_GIGABYTES = 1
TIMED_SECONDS = 40
SLOWEST_PACE = 2.0
"""Times real time on one core. Below this, a busy moment would leave a session behind."""


def checks(
    settings: Settings, *, device: str | None, sessions: Path
) -> dict[str, Callable[[], str]]:
    return {
        "Microphone": lambda: _microphone(device),
        "Models": lambda: _models(settings),
        "Disk": lambda: _disk(sessions),
        "Speed": lambda: _speed(settings),
    }


def models_for_offline_use(settings: Settings) -> dict[str, Path]:
    """A session's models, and the voice encoders that enrolment and roles use in any case."""
    files = wiring.model_files(_on_one_microphone(settings))
    on_the_page = hearing.model_files(HearingSettings()).items()
    return files | {f"default {n}": path for n, path in on_the_page if path not in files.values()}


def _on_one_microphone(settings: Settings) -> Settings:
    return change(settings, hearing={"channels": False, "call_voices": 0})


def _microphone(device: str | None) -> str:
    with closing(Microphone(device, channels=None)) as microphone:
        time.sleep(LISTENING_SECONDS)
        chunks = microphone.read(time.time())
    peak = max((float(np.abs(chunk.samples).max()) for chunk in chunks), default=0.0)
    if peak < DEAD_BELOW:
        raise DyadscopeError(
            f"{microphone.device.name} delivers no sound. Unmute it, and let this terminal use "
            "the microphone in the system's privacy settings."
        )
    return f"{microphone.device.name} works, peaking at {decibels(peak**2):.0f} dB."


def _models(settings: Settings) -> str:
    files = models_for_offline_use(settings)
    for path in files.values():
        verify(path)
    return f"All {len(files)} are here, so no network is needed."


def _disk(sessions: Path) -> str:
    private_folder(sessions)
    try:
        tempfile.TemporaryFile(dir=sessions).close()
    except OSError as error:
        raise DyadscopeError(f"{sessions} cannot be written to. Choose another --out.") from error
    free = shutil.disk_usage(sessions).free / 1e9
    if free < FREE_GIGABYTES:
        raise DyadscopeError(f"Only {free:.1f} GB is free in {sessions}. Make room there.")
    return f"{free:.0f} GB is free in {sessions}."


def _speed(settings: Settings) -> str:
    stages = wiring.stages(_on_one_microphone(settings))
    audio = itertools.takewhile(
        lambda chunk: chunk.time <= to_samples(TIMED_SECONDS), Recording(demo.RECORDING)
    )
    began = time.perf_counter()
    for _ in run_stages(stages, audio, causal=True):
        pass
    pace = TIMED_SECONDS / (time.perf_counter() - began)
    if pace < SLOWEST_PACE:
        raise DyadscopeError(
            f"The analysis runs at only {pace:.1f}× real time. Close other programs, plug in the "
            "charger, or set enabled = false under [ced] and [affect]."
        )
    return f"The analysis runs at {pace:.0f}× real time on one core."
