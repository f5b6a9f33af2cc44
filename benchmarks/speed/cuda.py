"""CED in batches on a GPU, beside our CPU path and beside one turn and one pair at a time."""

import copy
import timeit
from collections.abc import Callable, Iterator

import numpy as np
import torch

from benchmarks.speed.inputs import Input
from benchmarks.speed.table import Row, against_peer
from dyadscope.offline import run_stages
from processors import ced, encoder
from processors.ced.arrays import distances
from processors.ced.conversation import Conversation
from processors.ced.model import Model, load_model
from processors.ced.network import less_habits
from processors.ced.stage import POOL
from processors.encoder.device import choose_device
from processors.events import TurnFrames
from streamer import hearing
from streamer.event import Array
from streamer.settings import HearingSettings
from streamer.sources.file import Recording

WORK = "CED on CUDA"
TOLERANCE = 1e-3


def cuda(recording: Input) -> Iterator[Row]:
    if torch.cuda.is_available():
        yield from compare(recording, choose_device("cuda"))
    else:
        yield Row(WORK, str(recording), "", "", "", "≥ 20× and ≥ 2×", "not run: no GPU")


def compare(recording: Input, device: torch.device) -> Iterator[Row]:
    """The work is each exchange, and the pairs that give its chance level."""
    on_cpu = load_model()
    moved = on_cpu._replace(network=copy.deepcopy(on_cpu.network).to(device))
    talk = _conversation(recording, on_cpu)
    pairs = np.array(
        [
            (turn, response)
            for previous, response in talk.exchanges
            for turn in (previous, *talk.other_moments(previous, response)[:POOL])
        ]
    )
    ours, values = _timed(lambda: distances(talk, pairs, moved))
    for name, least, work in (
        ("Our CPU path", 20, lambda: distances(talk, pairs, on_cpu)),
        ("Unbatched PyTorch", 2, lambda: _unbatched(talk, pairs, moved)),
    ):
        theirs, expected = _timed(work)
        np.testing.assert_allclose(values, expected, atol=TOLERANCE)
        cells = f"{ours:.3f} s", f"{name}: {theirs:.3f} s"
        yield against_peer(WORK, str(recording), *cells, ratio=theirs / ours, least=least)


def _conversation(recording: Input, model: Model) -> Conversation:
    stages = [*hearing.stages(HearingSettings()), *encoder.stages(ced.needs(ced.CedSettings()))]
    events = run_stages(stages, Recording(recording.path), causal=False)
    frames = [event for event in events if isinstance(event, TurnFrames)]
    return Conversation.from_events(frames, encoder=model.card.encoder, layers=model.card.layers)


@torch.inference_mode()
def _unbatched(talk: Conversation, pairs: Array, model: Model) -> Array:
    encoded = [model.network.encode([torch.from_numpy(turn)])[0] for turn in talk.frames]
    turns, only = less_habits(encoded, talk.speakers.tolist()), torch.tensor([[0, 1]])
    found = [model.network([turns[a], turns[b]], only).distance for a, b in pairs]
    return torch.cat(found).cpu().numpy()


def _timed(work: Callable[[], Array]) -> tuple[float, Array]:
    """The first run warms up. Each ends with a copy to the CPU, which waits for the GPU."""
    values = work()
    return timeit.timeit(work, number=1), values
