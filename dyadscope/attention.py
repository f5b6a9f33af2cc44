"""CED's cross attention between two turns, as heat maps."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from dyadscope.manifest import Entry
from dyadscope.settings import Settings
from dyadscope.training.ced.frames import encode_entry
from processors.ced.arrays import AttentionMaps, attention_maps
from processors.ced.conversation import Conversation, frames_and_times
from processors.ced.model import load_model
from processors.events import TurnFrames
from processors.store.folders import private_file
from streamer.errors import DyadscopeError
from streamer.event import SAMPLE_RATE, Array, to_seconds

SUFFIXES = (".png", ".svg", ".pdf")
TICKS = 4


def draw_attention(entry: Entry, seconds: float, settings: Settings, out: Path) -> None:
    """Write the maps for the turn spoken at `seconds` and the turn that it responds to."""
    if out.suffix.lower() not in SUFFIXES:
        raise DyadscopeError(f"The picture's name must end in one of {', '.join(SUFFIXES)}.")
    model = load_model(settings.ced.model)
    card = model.card
    events = encode_entry(entry, settings, {card.encoder: card.layers})
    talk = Conversation.from_events(events, encoder=card.encoder, layers=card.layers)
    pair = _exchange_at(seconds, talk, events)
    previous, response = (
        frames_and_times(events[turn], card.layers)[1] / SAMPLE_RATE for turn in talk.ids[pair]
    )
    figure = _heat_maps(attention_maps(talk, pair[0], pair[1], model), previous, response)
    with private_file(out) as draft:
        figure.savefig(draft, dpi=120)


def _exchange_at(seconds: float, talk: Conversation, events: list[TurnFrames]) -> Array:
    if not len(talk.exchanges):
        raise DyadscopeError("No turn of this recording responds to another speaker's.")
    responses = [events[turn].turn for turn in talk.ids[talk.exchanges[:, 1]]]
    spans = np.array([(to_seconds(turn.start), to_seconds(turn.end)) for turn in responses])
    away = np.maximum(spans[:, 0] - seconds, seconds - spans[:, 1])
    start, end = spans[away.argmin()]
    if not start <= seconds <= end:
        raise DyadscopeError(
            f"No turn that CED can compare is spoken at {seconds:g} s. "
            f"The nearest runs from {start:.2f} s to {end:.2f} s."
        )
    return talk.exchanges[away.argmin()]


def _heat_maps(maps: AttentionMaps, previous: Array, response: Array) -> Figure:
    figure = Figure(figsize=(13, 6.5), layout="constrained")
    figure.suptitle(
        "Cross attention, by seconds into the recording. "
        "The axes skip what CED does not hear, such as the middle of a long turn."
    )
    rows = figure.subplots(2, len(maps.on_previous), sharey="row")
    directions = (
        (maps.on_previous, ("response", response), ("previous turn", previous)),
        (maps.on_response, ("previous turn", previous), ("response", response)),
    )
    for row, (heads, attending, attended) in zip(rows, directions, strict=True):
        shares = heads * heads.shape[-1]
        for head, axes in enumerate(row):
            image = axes.imshow(
                shares[head], aspect="auto", origin="lower", vmin=0, vmax=shares.max()
            )
            axes.set(title=f"Head {head + 1}", xlabel=f"to the {attended[0]}")
            for axis, times in ((axes.xaxis, attended[1]), (axes.yaxis, attending[1])):
                ticks = np.unique(np.linspace(0, len(times) - 1, TICKS).astype(int))
                axis.set_ticks(ticks, [f"{time:.1f}" for time in times[ticks]])
        row[0].set_ylabel(f"from the {attending[0]}")
        figure.colorbar(image, ax=row, label="times an even share")
    return figure
