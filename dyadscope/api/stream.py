"""The live pipeline in the caller's own process."""

from collections.abc import Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from dyadscope import wiring
from dyadscope.api.arrays import checked_rate
from dyadscope.api.chunks import Chunks
from dyadscope.api.options import File, checked_settings, checked_stages
from streamer.errors import DyadscopeError
from streamer.event import Array, Event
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
        enrol: File | Sequence[File] = (),
        processors: Sequence[Stage] = (),
    ) -> None:
        self._rate = checked_rate(rate)
        self._settings = checked_settings(
            config, speakers=speakers, channels=channels, pair=pair, enrol=enrol
        )
        self._converter = Converter(mono=self._settings.hearing.mono)
        self._chain = Chain([*wiring.stages(self._settings), *checked_stages(processors)])
        self._chunks = Chunks(mono=self._settings.hearing.mono)
        self._started = self._finished = False

    def feed(self, chunk: ArrayLike) -> list[Event]:
        """Take the next samples, in any number and either layout, and return what follows."""
        if self._finished:
            raise DyadscopeError("This stream has finished. Make a new one.")
        return self._hear(self._chunks.add(chunk))

    def finish(self) -> list[Event]:
        """End the sound, and return the events of the turn that was still open."""
        if self._finished:
            return []
        self._finished = True
        events = self._hear(self._chunks.release())
        return [*events, *self._chain.run([self._converter.flush()])] if self._started else []

    def _hear(self, chunks: list[Array]) -> list[Event]:
        events: list[Event] = []
        for samples in chunks:
            if not self._started:
                wiring.check_channels(self._settings, len(samples), "The chunk")
                self._started = True
            events += self._chain.handle(self._converter.convert(samples, self._rate))
        return events
