"""A turn's words and their times, from a Whisper model that runs on this computer."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from processors.encoder.files import encoder_files
from processors.pretrained import model_folder, quiet_transformers
from streamer.errors import DyadscopeError
from streamer.event import SAMPLE_RATE, to_samples, to_seconds
from streamer.events import Speech

FILES = (
    *("generation_config.json", "preprocessor_config.json"),
    *("tokenizer.json", "tokenizer_config.json"),
)
LONGEST = to_samples(28)
"""Whisper hears 30 s at once."""
TOKENS_A_SECOND = 10
"""More than anyone speaks. It ends the loops into which Whisper can fall."""

TimedWord = tuple[float, float, str | None]


def model_files(name: str) -> dict[str, Path]:
    files = encoder_files(name)
    if files.family != "whisper":
        raise DyadscopeError(f"The recogniser must be a Whisper model, and {name} is not one.")
    model_folder(name, *FILES)
    return {name: files.weights}


class Recogniser:
    def __init__(self, name: str, language: str | None = None) -> None:
        """Without a `language`, such as "en", it is guessed for each turn."""
        folder = model_files(name)[name].parent
        self._recognise = quiet_transformers().pipeline(
            "automatic-speech-recognition", str(folder), device="cpu"
        )
        known = getattr(self._recognise.model.generation_config, "lang_to_id", None)
        if language and known and f"<|{language}|>" not in known:
            raise DyadscopeError(f"{name} has no language {language}. Give a code such as en.")
        self._options = {"language": language, "task": "transcribe"} if known else {}

    def __call__(self, speech: Sequence[Speech]) -> list[TimedWord]:
        """The words in one turn's pieces, in seconds on the session's clock."""
        return [word for batch in _batches(speech) for word in self._words(batch)]

    def _words(self, speech: list[Speech]) -> Iterator[TimedWord]:
        samples = np.concatenate([piece.samples for piece in speech])
        edges = np.cumsum([0, *(len(piece.samples) for piece in speech)])
        most = 8 + TOKENS_A_SECOND * len(samples) // SAMPLE_RATE
        heard = self._recognise(
            {"raw": samples, "sampling_rate": SAMPLE_RATE},
            return_timestamps="word",
            generate_kwargs={**self._options, "num_beams": 1, "max_new_tokens": most},
        )
        for word in heard["chunks"]:
            start, end = word["timestamp"]
            span = to_samples(start), len(samples) if end is None else to_samples(end)
            # The pieces were joined without their pauses, so a word stays in the one that has most.
            starts, ends = np.maximum(edges[:-1], span[0]), np.minimum(edges[1:], span[1])
            place = int((ends - starts).argmax())
            shift = speech[place].start - edges[place]
            first, last = int(starts[place] + shift), int(ends[place] + shift)
            if last > first and any(map(str.isalnum, word["text"])):
                yield to_seconds(first), to_seconds(last), word["text"].strip()


def _batches(speech: Sequence[Speech]) -> Iterator[list[Speech]]:
    batch: list[Speech] = []
    for piece in speech:
        if batch and sum(len(each.samples) for each in (*batch, piece)) > LONGEST:
            yield batch
            batch = []
        batch.append(piece)
    if batch:
        yield batch
