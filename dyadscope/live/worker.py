"""A process that runs some of the stages on what the host sends it."""

import threading
from collections.abc import Iterable, Iterator

import msgspec
import numpy as np
import zmq

from dyadscope.live.wire import CODEC, Assignment
from dyadscope.settings import Settings
from dyadscope.wiring import NOTHING_GIVEN, PIPELINE
from processors import ced
from processors.ced.conversation import abridged
from processors.events import TurnFrames
from streamer import hearing
from streamer.bus import connect
from streamer.codec import Message
from streamer.errors import DyadscopeError
from streamer.event import Event
from streamer.stage import Chain, Stage
from streamer.takeover import Takeover


def work(assignment: Assignment) -> None:
    socket = zmq.Context().socket(zmq.DEALER)
    connect(socket, assignment.hub, assignment.name)

    def send(message: Message[Event]) -> None:
        socket.send(CODEC.encode(msgspec.structs.replace(message, session=assignment.session)))

    settings = msgspec.json.decode(assignment.settings, type=Settings)
    try:
        chain = Chain(_stages(assignment.role, settings, assignment.clips))
        wanted = {kind.__name__ for stage in chain.stages for kind in stage.consumes}
        send(Message(verb="ready", text=sorted(wanted)))
        sequence, ced_layers = 0, ced.needs(settings.ced)
        while True:
            message = CODEC.decode(socket.recv())
            if message.verb == "recall":
                chain.recall(message.events)
                sequence = message.sequence
                send(Message(verb="recall"))
                continue
            produced = chain.finish() if message.verb == "finish" else chain.handle(*message.events)
            events = list(_for_the_host(produced, ced_layers))
            send(Message(verb="events", sequence=sequence, events=events))
            sequence += len(events)
    except DyadscopeError as error:
        send(Message(verb="failed", text=[str(error)]))
        threading.Event().wait()  # the host ends this process once it has read why


def _for_the_host(events: Iterable[Event], ced_layers: dict[str, set[int]]) -> Iterator[Event]:
    """Kinds that the wire does not know are the stages' business among themselves."""
    for event in events:
        if isinstance(event, TurnFrames):  # the host holds these only for CED to recall
            yield abridged(event, ced_layers.get(event.encoder, ()))
        elif type(event).__name__ in CODEC.kinds:
            yield event


def _stages(role: str, settings: Settings, clips: tuple[bytes, ...]) -> list[Stage]:
    if role != "hearing":
        # The nulls load these on first use, which would delay the first turn that has one.
        import scipy.fft
        import scipy.special  # noqa: F401

        return PIPELINE[role](settings, NOTHING_GIVEN)
    given = [np.frombuffer(clip, np.float32) for clip in clips]
    return [
        Takeover(
            lambda heard: hearing.stages(settings.hearing, clips=given, heard=heard),
            by_voice=not settings.hearing.channels,
        )
    ]
