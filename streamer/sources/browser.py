"""A browser's microphone, whose audio may arrive late, or twice after a dropped connection."""

from msgspec.structs import replace

from streamer.errors import DyadscopeError
from streamer.event import Array
from streamer.events import Audio
from streamer.sources.live import LiveInput


class BrowserInput(LiveInput):
    patience = 10.0
    """As much as the page sends again when it reconnects."""

    def __init__(self, *, channels: int | None, call: bool = False) -> None:
        """Without `channels`, whatever arrives is mixed down.

        A `call` comes last, after the microphone's one or two channels.
        """
        super().__init__(mono=channels is None, call=call)
        self._channels, self._call = channels, call
        self._stream: int | None = None
        self._heard = 0
        self._first_device = self._device = ""

    def receive(
        self, samples: Array, rate: int, *, stream: int, offset: int, now: float, device: str = ""
    ) -> None:
        """Take the frames from `offset` of one unbroken capture, unless they were heard before."""
        channels = min(len(samples), 2) if self._call else len(samples)
        if self._channels not in (None, channels):
            if self._stream is not None:
                return  # the session goes on, with its input marked as unplugged
            raise DyadscopeError(
                f"The browser's microphone has {len(samples)} channel(s), and {self._channels} are "
                "needed. Choose another microphone, or do without a channel for each speaker."
            )
        same = stream == self._stream
        new = samples[:, max(self._heard - offset, 0) :] if same else samples
        if new.size:
            self.push(
                new, rate, now=now, lost=max(offset - self._heard, 0) / rate if same else None
            )
            if self._stream is None:
                self._first_device = device
            self._stream, self._heard, self._device = stream, offset + samples.shape[1], device

    def read(self, now: float) -> list[Audio]:
        switched = self._device != self._first_device
        return [replace(audio, switched=switched) for audio in super().read(now)]
