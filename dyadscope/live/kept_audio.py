"""The session's sound on disk, for a user who asked to keep it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import av
import numpy as np

from processors.store.folders import set_aside, writing
from streamer.errors import DyadscopeError
from streamer.event import SAMPLE_RATE
from streamer.events import Audio
from streamer.sources.file import Recording

FILENAME = "audio.flac"


class KeptAudio:
    """Mono FLAC, which is lossless and can be read up to wherever a crash cut it off."""

    def __init__(self, folder: Path, *, after: int = 0) -> None:
        """With `after`, new sound follows all that was kept before, padded to that many samples."""
        self.samples = 0
        self.unreadable: Path | None = None
        """Where the earlier sound was put, if it could not be read."""
        self._path = path = folder / FILENAME
        earlier, _ = set_aside(path)
        with writing(path), ExitStack() as on_failure:
            if after and path.exists() and not earlier.exists():
                path.rename(earlier)  # FLAC cannot be added to, only written again
            on_failure.callback(lambda: earlier.exists() and earlier.replace(path))
            path.touch(mode=0o600)
            self._file = av.open(path, "w", options={"flush_packets": "1"})
            on_failure.callback(self._abandon)
            self._stream = self._file.add_stream("flac", rate=SAMPLE_RATE, layout="mono")
            if after:
                self._copy(at_least=after)
                earlier.unlink(missing_ok=True)
            on_failure.pop_all()

    def write(self, audio: Audio) -> None:
        samples = np.clip(audio.samples.mean(axis=0, keepdims=True), -1, 1)
        frame = av.AudioFrame.from_ndarray((samples * 32767).astype(np.int16), layout="mono")
        frame.sample_rate = SAMPLE_RATE
        with writing(self._path):
            self._file.mux(self._stream.encode(frame))
        self.samples += frame.samples

    def close(self) -> None:
        with writing(self._path), self._file:
            self._file.mux(self._stream.encode(None))

    def _abandon(self) -> None:
        with suppress(DyadscopeError):
            self.close()

    def _copy(self, *, at_least: int) -> None:
        for audio in self._earlier():
            if audio.samples.size:
                self.write(audio)
        if (left := at_least - self.samples) > 0:
            self.write(Audio(time=at_least, samples=np.zeros((1, left), np.float32)))
        with self._path.open("ab") as copy:
            os.fsync(copy)  # before the original goes

    def _earlier(self) -> Iterator[Audio]:
        earlier, unreadable = set_aside(self._path)
        try:
            yield from Recording(earlier) if earlier.exists() and earlier.stat().st_size else ()
        except DyadscopeError:
            self.unreadable = earlier.replace(unreadable)
