"""The session's sound on disk, for a user who asked to keep it."""

from pathlib import Path

import av
import numpy as np

from processors.store.folders import set_aside
from streamer.errors import DyadscopeError
from streamer.event import SAMPLE_RATE
from streamer.events import Audio
from streamer.sources.file import Recording

FILENAME = "audio.flac"


class KeptAudio:
    """Mono FLAC, which is lossless and can be read up to wherever a crash cut it off."""

    def __init__(self, folder: Path, *, after: int = 0) -> None:
        """With `after`, new sound follows all that was kept before, padded to that many samples."""
        path, earlier = folder / FILENAME, set_aside(folder / FILENAME)
        if after and path.exists() and not earlier.exists():
            path.rename(earlier)  # FLAC cannot be added to, only written again
        path.touch(mode=0o600)
        self._file = av.open(path, "w", options={"flush_packets": "1"})
        self._stream = self._file.add_stream("flac", rate=SAMPLE_RATE, layout="mono")
        self.samples = 0
        if after:
            self._copy(earlier, at_least=after)
            earlier.unlink(missing_ok=True)

    def write(self, audio: Audio) -> None:
        samples = np.clip(audio.samples.mean(axis=0, keepdims=True), -1, 1)
        frame = av.AudioFrame.from_ndarray((samples * 32767).astype(np.int16), layout="mono")
        frame.sample_rate = SAMPLE_RATE
        self._encode(frame)
        self.samples += frame.samples

    def close(self) -> None:
        with self._file:
            self._encode(None)

    def _copy(self, earlier: Path, *, at_least: int) -> None:
        for audio in Recording(earlier) if earlier.exists() and earlier.stat().st_size else ():
            if audio.samples.size:
                self.write(audio)
        if (left := at_least - self.samples) > 0:
            self.write(Audio(time=at_least, samples=np.zeros((1, left), np.float32)))

    def _encode(self, frame: av.AudioFrame | None) -> None:
        try:
            self._file.mux(self._stream.encode(frame))
        except av.FFmpegError as error:
            raise DyadscopeError(f"The audio could not be saved: {error.strerror}.") from error
