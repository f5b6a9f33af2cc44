"""Read speech to build dialogues from: LibriSpeech readers, a folder of clips each."""

import csv
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from dyadscope.dialogues.pauses import FRAME, frame_decibels, without_long_pauses
from dyadscope.dialogues.prosody import SPEECH_DECIBELS, at_level
from streamer.event import Array, to_samples
from streamer.pitch import median_pitch
from streamer.sources.file import read_clip

PITCH_SECONDS = 30
CUT_SLACK = 0.25
"""A cut may move by this share of the piece's length, up to a second, to fall in a pause."""


class Reader:
    """One voice's clips end to end, at one level and without long pauses."""

    def __init__(self, folder: Path) -> None:
        clips = [without_long_pauses(read_clip(path)) for path in sorted(folder.glob("*.opus"))]
        self.samples = at_level(np.concatenate(clips), SPEECH_DECIBELS)
        self._decibels = frame_decibels(self.samples)

    @cached_property
    def pitch(self) -> float:
        """The voice's usual pitch in Hz."""
        pitch = median_pitch(self.samples[: to_samples(PITCH_SECONDS)])
        assert pitch, "half a minute of reading has voiced frames"
        return pitch

    def pieces(self, seconds: Array, rng: np.random.Generator) -> list[Array]:
        """Pieces of about these lengths, cut at pauses. Speech is reused only once it runs out.

        Neighbouring parts of a reading sound alike, so they are dealt out in random order.
        """
        pieces = {}
        start = self._quietest(int(rng.integers(len(self._decibels))), 100)
        for index in rng.permutation(len(seconds)):
            frames = to_samples(seconds[index]) // FRAME
            end = self._quietest(start + frames, min(100, int(frames * CUT_SLACK)))
            piece = self.samples.take(np.arange(start * FRAME, end * FRAME), mode="wrap")
            pieces[index], start = without_long_pauses(piece), end
        return [pieces[index] for index in range(len(seconds))]

    def _quietest(self, frame: int, slack: int) -> int:
        nearby = np.arange(frame - slack, frame + slack + 1)
        return int(nearby[self._decibels.take(nearby, mode="wrap").argmin()])


@lru_cache(maxsize=32)
def load_reader(voices: Path, name: str) -> Reader:
    return Reader(voices / "long" / name)


def reader_names(voices: Path, *, sex: str | None = None) -> list[str]:
    """The readers in `voices`/long, of either sex or only of "F" or "M"."""
    with (voices / "speakers.csv").open(encoding="utf-8", newline="") as file:
        return [
            row["speaker"]
            for row in csv.DictReader(file)
            if sex in (None, row["sex"]) and (voices / "long" / row["speaker"]).is_dir()
        ]
