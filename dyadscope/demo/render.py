"""Rebuild the bundled dialogue from its script: `python -m dyadscope.demo.render`.

The voices are Piper's `ljspeech` and `john`, both trained on public-domain LibriVox readings.
"""

import re
from dataclasses import dataclass

import numpy as np
import onnxruntime
import soxr
from piper import PiperVoice
from scipy.stats import pearsonr

from dyadscope import demo
from dyadscope.dialogues.coupling import plant
from dyadscope.dialogues.dialogue import Dialogue, Utterance, mix
from dyadscope.dialogues.pauses import faded, without_long_pauses
from dyadscope.dialogues.prosody import DECIBELS, brightened, restyle
from streamer.event import SAMPLE_RATE, Array, to_samples, to_seconds
from streamer.models import hub_file
from streamer.pitch import median_pitch

VOICES = ("ljspeech", "john")
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
SEED = 1
STRENGTH = 0.99
REACH = np.array([2.2, 2.6, 2.2])
"""How far a line may depart from habit: 4 semitones, 9 dB, and a third in pace."""
PLANS = 2000
GAP_SECONDS = (0.4, 0.8)
VOWELS = re.compile("[aeiouæɐɑɒɔəɚɛɜɪʊʌᵻ]+")


@dataclass(frozen=True)
class Line:
    """A line of the script as the voice reads it, before any change."""

    speaker: int
    samples: Array
    syllables: int

    @property
    def rate(self) -> float:
        return self.syllables / to_seconds(len(self.samples))


def read_aloud() -> list[Line]:
    onnxruntime.set_seed(SEED)
    voices = [_load(name) for name in VOICES]
    lines = []
    for line in demo.SCRIPT.read_text(encoding="utf-8").splitlines():
        name, text = line.split(": ", 1)
        speaker = demo.NAMES.index(name)
        sentences = list(voices[speaker].synthesize(text))
        samples = np.concatenate([sentence.audio_float_array for sentence in sentences])
        samples = soxr.resample(samples, sentences[0].sample_rate, SAMPLE_RATE)
        syllables = sum(len(VOWELS.findall("".join(s.phonemes))) for s in sentences)
        lines.append(Line(speaker, without_long_pauses(samples), syllables))
    return lines


def perform(lines: list[Line]) -> Dialogue:
    """Give each line its pitch, loudness and pace, and lay the lines end to end."""
    rng = np.random.default_rng(SEED)
    plans = (_plan([line.speaker for line in lines], rng) for _ in range(PLANS))
    offsets = min(plans, key=_accidental_following)
    habits = [_habit([x for x in lines if x.speaker == voice]) for voice in range(len(VOICES))]
    utterances = []
    start = to_samples(0.5)
    for line, offset in zip(lines, offsets, strict=True):
        pitch, rate = habits[line.speaker]
        samples = restyle(line.samples, offset, usual_pitch=pitch, to_usual_pace=rate / line.rate)
        samples = brightened(samples, DECIBELS * offset[1])
        utterances.append(Utterance(line.speaker, start, faded(samples)))
        start = utterances[-1].end + to_samples(rng.uniform(*GAP_SECONDS))
    return mix(utterances, rng, names=demo.NAMES, offsets=offsets)


def _plan(speakers: list[int], rng: np.random.Generator) -> Array:
    offsets = plant(speakers, rng, scenario="halfway", strength=STRENGTH)
    return REACH * np.concatenate([_evenly_spread(half) for half in np.split(offsets, 2)])


def _accidental_following(offsets: Array) -> float:
    """The largest correlation of a cue where none is meant: so few turns often have one by luck."""
    first, second = np.split(offsets, 2)
    unplanted = [(first[::2], first[1::2]), *((h[1:-1:2], h[2::2]) for h in (first, second))]
    return max(np.abs(pearsonr(before, reply).statistic).max() for before, reply in unplanted)


def _evenly_spread(offsets: Array) -> Array:
    """Ranks from −1 to 1: the halves then differ in nothing but following, and no line shouts."""
    return 2 * offsets.argsort(axis=0).argsort(axis=0) / (len(offsets) - 1) - 1


def _habit(lines: list[Line]) -> tuple[float, float]:
    """A voice's usual pitch in Hz and its usual syllables per second."""
    pitches = [pitch for line in lines if (pitch := median_pitch(line.samples))]
    return float(np.median(pitches)), float(np.median([line.rate for line in lines]))


def _load(name: str) -> PiperVoice:
    model = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        hub_file("rhasspy/piper-voices", model, revision=REVISION),
        hub_file("rhasspy/piper-voices", f"{model}.json", revision=REVISION),
    )


if __name__ == "__main__":
    perform(read_aloud()).save(demo.RECORDING)
