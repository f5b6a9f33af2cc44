"""Forced alignment of a transcript with a character-level CTC model, for English."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from dyadscope.annotations.segment import Segment
from dyadscope.annotations.transcript import read_transcript
from dyadscope.corpus.ctc import best_path
from processors.encoder.files import encoder_files
from processors.pretrained import model_folder, quiet_transformers
from streamer.errors import DyadscopeError
from streamer.event import Array, to_samples, to_seconds
from streamer.events import Audio
from streamer.tape import Tape

NAME = "facebook/wav2vec2-base-960h"
MODEL = f"{NAME}@22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
LETTERS = "vocab.json"
STEP = 320
"""Samples for each of the model's frames."""
WINDOW, CONTEXT = to_samples(15), to_samples(1)
ALIGNED_FLOOR = 0.45
"""Lee et al. left out sessions in which no more than this share of the words was aligned."""
SURE_ABOVE = 0.3
"""The mean probability of a word's letters above which it counts as aligned."""
FILLER_COST = 2.0
"""Nats for each frame between words that holds speech which the transcript leaves out."""
LEAD, TAIL = 2, 4
"""Frames by which a word begins before its first letter's spike and outlasts its last's."""


class Alignment(NamedTuple):
    words: list[Segment]
    """Those that were found."""
    share: float


def model_files() -> dict[str, Path]:
    """The aligner's weights, once all that it needs is downloaded."""
    model_folder(MODEL, LETTERS)
    return {NAME: encoder_files(MODEL).weights}


def align(transcript: Path, audio: Iterable[Audio]) -> Alignment:
    words = read_transcript(transcript)
    folder = model_folder(MODEL, LETTERS)
    letters = msgspec.json.decode((folder / LETTERS).read_bytes(), type=dict[str, int])
    found = locate(words, np.concatenate(list(_log_probabilities(folder, audio))), letters)
    share = round(len(found) / len(words), 3)
    if share <= ALIGNED_FLOOR:
        raise DyadscopeError(
            f"Only {share:.0%} of the words of {transcript} were found in the recording, and over "
            f"{ALIGNED_FLOOR:.0%} are needed. Check that the two belong together, and are English."
        )
    return Alignment(found, share)


def locate(
    words: Sequence[tuple[str, str]], scores: Array, letters: Mapping[str, int]
) -> list[Segment]:
    """The (speaker, word) pairs that log `scores`, shape (frames, letters), clearly hold."""
    blank, gap = letters["<pad>"], scores.shape[1]
    quiet = np.logaddexp(scores[:, blank], scores[:, letters["|"]])
    scores = np.column_stack([scores, np.maximum(quiet, scores.max(axis=1) - FILLER_COST)])
    tokens, owners = [gap], [-1]
    for number, (_, word) in enumerate(words):
        plain = unicodedata.normalize("NFKD", word.replace("’", "'")).upper()
        if spelled := [letters[letter] for letter in plain if letter in letters]:
            tokens += [*spelled, gap]
            owners += [*[number] * len(spelled), -1]
    path = best_path(scores, np.array(tokens), blank=blank)
    frames = np.flatnonzero((path >= 0) & (np.array(owners)[path] >= 0))
    chances = np.exp(scores[frames, np.array(tokens)[path[frames]]])
    numbers, firsts, counts = np.unique(
        np.array(owners)[path[frames]], return_index=True, return_counts=True
    )
    starts = np.maximum(frames[firsts] - LEAD, 0)
    ends = np.minimum(frames[firsts + counts - 1] + TAIL, np.append(starts[1:], len(scores)))
    return [
        Segment(to_seconds(int(start) * STEP), to_seconds(int(end) * STEP), *words[number])
        for number, first, count, start, end in zip(
            numbers, firsts, counts, starts, ends, strict=True
        )
        if chances[first : first + count].mean() > SURE_ABOVE and end > start
    ]


def _log_probabilities(folder: Path, audio: Iterable[Audio]) -> Iterator[Array]:
    import torch

    model = quiet_transformers().Wav2Vec2ForCTC.from_pretrained(folder)
    for samples, lead in _windows(audio):
        with torch.inference_mode():
            clip = torch.tensor(np.pad(samples, (0, 2 * STEP)))
            clip = torch.nn.functional.layer_norm(clip, clip.shape, eps=1e-7)
            scores = model(clip[None]).logits[0].log_softmax(-1).numpy()
        yield scores[lead // STEP :][: WINDOW // STEP]


def _windows(audio: Iterable[Audio]) -> Iterator[tuple[Array, int]]:
    """Each window with some context on both sides, and how much of that comes before it."""
    tape, chunks, start = Tape(), iter(audio), 0
    while True:
        while tape.end < start + WINDOW + CONTEXT and (chunk := next(chunks, None)):
            tape.append(chunk.samples.mean(axis=0))
        if tape.end <= start:
            return
        yield tape.read(tape.start, start + WINDOW + CONTEXT), start - tape.start
        start += WINDOW
        tape.forget(start - CONTEXT)
