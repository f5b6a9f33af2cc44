"""The live pipeline in the caller's own process."""

from collections.abc import Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from dyadscope import wiring
from dyadscope.api.arrays import as_channels, checked_rate
from dyadscope.settings import load_settings
from streamer.errors import DyadscopeError
from streamer.event import Event
from streamer.sources.convert import Converter
from streamer.stage import Chain, Stage


class Stream:
    """Chunks of sound in, events out: the numbers of a live session, with nothing stored."""

    def __init__(
        self,
        rate: int,
        *,
        config: str | Path | None = None,
        speakers: str | Sequence[str] | None = None,
        channels: bool = False,
        pair: str | Sequence[str] | None = None,
        enrol: Sequence[str | Path] = (),
        processors: Sequence[Stage] = (),
    ) -> None:
        self._rate = checked_rate(rate)
        self._settings = load_settings(
            config, speakers=speakers, channels=channels, pair=pair, enrol=enrol
        )
        self._converter = Converter(mono=self._settings.hearing.mono)
        self._chain = Chain([*wiring.stages(self._settings), *processors])
        self._channels: int | None = None
        self._finished = False

    def feed(self, chunk: ArrayLike) -> list[Event]:
        """Take the next samples, shape (n,) or (channels, n), and return what follows from them."""
        if self._finished:
            raise DyadscopeError("This stream has finished. Make a new one.")
        samples = as_channels(chunk)
        if self._channels is None:
            wiring.check_channels(self._settings, len(samples), "The chunk")
            self._channels = len(samples)
        if len(samples) != self._channels:
            raise DyadscopeError(f"This chunk has {len(samples)} channels, not {self._channels}.")
        return list(self._chain.handle(self._converter.convert(samples, self._rate)))

    def finish(self) -> list[Event]:
        """End the sound, and return the events of the turn that was still open."""
        was_open, self._finished = self._channels is not None and not self._finished, True
        return list(self._chain.run([self._converter.flush()])) if was_open else []
