"""A microphone through PortAudio, at its native rate, reopened if it is unplugged and returns."""

import contextlib
import os
import re
import threading
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from streamer.errors import DyadscopeError
from streamer.sources.live import LiveInput

CHUNK_SECONDS = 0.04
RETRY_SECONDS = 1.0
MME_NAME_LENGTH = 31
"""Windows' oldest audio interface cuts a device's name off here."""
CARD = re.compile(r"\(hw:\d+")
"""ALSA puts a card's number in its name, and may give it another when it is plugged in again."""


class Device(NamedTuple):
    number: int
    name: str
    channels: int
    rate: int
    default: bool


def input_devices() -> list[Device]:
    with _portaudio() as portaudio:
        return _inputs(portaudio)


def choose(devices: list[Device], wanted: str | None) -> Device:
    """The device whose name is, or else contains, `wanted`; the system's default for None."""
    if not devices:
        raise DyadscopeError("No microphone was found. Plug one in, or use --device browser.")
    if wanted is None:
        return max(devices, key=lambda device: device.default)
    exact = [device for device in devices if device.name.casefold() == wanted.casefold()]
    matches = exact or [device for device in devices if wanted.casefold() in device.name.casefold()]
    # Windows lists one device once for each of its audio interfaces.
    names = list(dict.fromkeys(device.name for device in matches or devices))
    cut_off = {name[:MME_NAME_LENGTH] for name in names if len(name) > MME_NAME_LENGTH}
    names = [name for name in names if name not in cut_off]
    if not matches:
        raise DyadscopeError(f"No microphone's name contains {wanted!r}: {', '.join(names)}.")
    if len(names) > 1:
        raise DyadscopeError(f"{wanted!r} fits several microphones: {', '.join(names)}.")
    return matches[0]


def find_again(devices: list[Device], name: str, others: Collection[str]) -> Device:
    """The device that was called `name` before it was unplugged, while `others` were there too."""
    for device in devices:
        if CARD.sub("", device.name) == CARD.sub("", name) and device.name not in others:
            return device
    raise DyadscopeError(f"The microphone {name} is not plugged in.")


class Microphone(LiveInput):
    def __init__(self, wanted: str | None, *, channels: int | None) -> None:
        """Start listening. Without `channels`, a stereo device's two are mixed down."""
        super().__init__(mono=channels is None)
        self._channels = channels
        self._closed = threading.Event()
        self._stream = contextlib.ExitStack()
        present = input_devices()
        self.device = self._open(lambda devices: choose(devices, wanted))
        self._others = {device.name for device in present} - {self.device.name}
        # Its own thread, because a driver can block for seconds on a device that has gone.
        self._keeper = threading.Thread(target=self._keep_open, daemon=True)
        self._keeper.start()

    def close(self) -> None:
        self._closed.set()
        self._keeper.join(timeout=2)
        super().close()

    def _keep_open(self) -> None:
        while not self._closed.wait(RETRY_SECONDS):
            if self.unplugged:
                with contextlib.suppress(DyadscopeError, OSError):
                    self._stream.close()
                    self._open(lambda devices: find_again(devices, self.device.name, self._others))
        with contextlib.suppress(OSError):
            self._stream.close()

    def _open(self, pick: Callable[[list[Device]], Device]) -> Device:
        with contextlib.ExitStack() as opened:
            portaudio = opened.enter_context(_portaudio())
            device = pick(_inputs(portaudio))
            channels = self._channels or min(device.channels, 2)
            if channels > device.channels:
                raise DyadscopeError(
                    f"{device.name} has {device.channels} input channel(s), and {channels} are "
                    "needed. Choose another with --device, or leave out --channels."
                )
            try:
                with _drivers_silenced():
                    stream = self._start(portaudio, device, channels)
            except OSError as error:
                raise DyadscopeError(
                    f"The microphone {device.name} cannot be opened ({error.strerror or error}). "
                    "Check that it is allowed, and that no other program holds it."
                ) from error
            opened.callback(stream.close)
            self._stream = opened.pop_all()
        return device

    def _start(self, portaudio: Any, device: Device, channels: int) -> Any:
        import pyaudio

        opened_at, seconds = time.monotonic(), 0.0

        def arrived(data: bytes | None, count: int, _: Any, status: int) -> tuple[None, int]:
            nonlocal seconds
            samples = np.frombuffer(data or b"", np.float32).reshape(-1, channels).T
            broken = status & pyaudio.paInputOverflow or self.unplugged
            self.push(samples, device.rate, now=time.time(), lost=None if broken else 0.0)
            # A virtual device with no clock delivers as fast as it is read, and would flood memory.
            seconds += count / device.rate
            time.sleep(max(seconds / 1.1 - 2 - (time.monotonic() - opened_at), 0))
            return None, pyaudio.paContinue

        stream = portaudio.open(
            input=True,
            input_device_index=device.number,
            format=pyaudio.paFloat32,
            rate=device.rate,
            channels=channels,
            frames_per_buffer=round(CHUNK_SECONDS * device.rate),
            stream_callback=arrived,
        )
        # Starts the clock, so that a device that never delivers is reported too.
        if not self.unplugged:
            self.push(np.zeros((channels, 0), np.float32), device.rate, now=time.time())
        return stream


def _inputs(portaudio: Any) -> list[Device]:
    default = portaudio.get_default_host_api_info()["defaultInputDevice"]
    listed = map(portaudio.get_device_info_by_index, range(portaudio.get_device_count()))
    return [
        Device(
            number=info["index"],
            name=info["name"],
            channels=info["maxInputChannels"],
            rate=round(info["defaultSampleRate"]),
            default=info["index"] == default,
        )
        for info in listed
        if info["maxInputChannels"]
    ]


@contextlib.contextmanager
def _portaudio() -> Iterator[Any]:
    try:
        import pyaudio
    except ImportError as error:
        raise DyadscopeError(
            "No microphone can be opened without PyAudio. Use --device browser, which needs "
            "nothing more, or install PortAudio and then run pip install pyaudio."
        ) from error
    with _drivers_silenced():
        portaudio = pyaudio.PyAudio()
    try:
        yield portaudio
    finally:
        portaudio.terminate()


@contextlib.contextmanager
def _drivers_silenced() -> Iterator[None]:
    """ALSA and JACK write a page of complaints to standard error whenever they are probed."""
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)
