"""One running session: audio to the workers, and what they make of it to the store."""

import contextlib
import functools
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from dyadscope import wiring
from dyadscope.live import kept_audio, uploads
from dyadscope.live.child import Child
from dyadscope.live.link import Link
from dyadscope.live.log import Log
from dyadscope.live.overload import shed
from dyadscope.live.request import Plan
from processors.events import Details, Notice, SessionEnded
from processors.store.database import SessionStore
from processors.store.folders import new_session_folder
from processors.store.tables import current_markers
from streamer.bus import Hub
from streamer.codec import Message
from streamer.errors import DyadscopeError
from streamer.event import Event, to_samples
from streamer.sources.file import LONGEST_HOURS

REPLAY_BACKLOG = 24
"""A replay waits while any worker has more jobs than this."""
MOST_FAULTS_IN_A_ROW = 4
GAP_WHEN_CONTINUED = to_samples(5)
MARKER_REACH = to_samples(600)
"""A marker this soon after the last event was dropped in a silence. A later one was mistyped."""

WORK = {
    "hearing": "finds who is speaking",
    "acoustic": "measures pitch, loudness and pace",
    "neural": "computes CED and affect",
}


class Session:
    """Nothing is written until every worker has loaded, so a failed start leaves nothing behind."""

    def __init__(self, hub: Hub, plan: Plan, parent: Path, show: Callable[[Event], None]) -> None:
        self.plan = plan
        self.folder: Path | None = None
        self.stopping = False
        self.trouble: str | None = None
        """Why some of the measures are missing from here on."""
        past = plan.continued
        self._id = past.started.id if past else uuid.uuid4().hex
        self._origin = self.time = _last_heard(past) + GAP_WHEN_CONTINUED if past else 0
        self._parent, self._show = parent, show
        self._log = Log(past) if past else None
        self._kept: kept_audio.KeptAudio | None = None
        self._links = {
            role: Link(
                functools.partial(
                    Child, hub, role, plan.settings, session=self._id, clips=plan.request.clips
                ),
                sequence=past.next_sequence(role) if past else 0,
            )
            for role in wiring.PIPELINE
        }

    @property
    def finished(self) -> bool:
        return all(link.finished for link in self._links.values())

    @property
    def draining(self) -> bool:
        return self.stopping or self.plan.source.ended

    def step(self, *, elapsed: float, may_begin: bool) -> None:
        for role, link in self._links.items():
            if not link.finished and (fault := link.child.fault(waited=elapsed * link.owes_answer)):
                self._recover(role, link, fault)
        if not self.folder and may_begin and all(link.child.warm for link in self._links.values()):
            self.folder = self._carry_on(self._log.store) if self._log else self._begin()
        if not self.folder:
            return
        if not self.draining:
            self._feed()
        if not self.draining and self.time > to_samples(3600 * LONGEST_HOURS):
            self.notify(f"The session reached the limit of {LONGEST_HOURS} hours.")
            self.stop()
        if self.draining:
            # In order, since each may still have something to pass to the next.
            for link in self._links.values():
                link.finish()
                if not link.finished:
                    break

    def receive(self, sender: str, message: Message[Event]) -> None:
        for role, link in self._links.items():
            if link.child.name != sender or link.finished:
                continue
            link.child.answered()
            if message.verb == "failed":
                raise DyadscopeError(" ".join(message.text))
            if message.verb == "ready":
                link.welcome(message.text, self._log)
            elif message.verb == "events":
                self.publish(message.events, producer=role, sequence=message.sequence)
                link.acknowledge(message)

    def publish(
        self, events: Sequence[Event], *, producer: str = "host", sequence: int | None = None
    ) -> None:
        if not self._log:
            return
        for entry in self._log.append(producer, events, sequence=sequence):
            self._show(entry.event)
            for role, link in self._links.items():
                if role != producer:
                    link.offer(entry)

    def notify(self, text: str, *, private: bool = False) -> None:
        self.publish([Notice(time=self.time, text=text, private=private)])

    def stop(self) -> None:
        """Hear no more, but finish with what was heard."""
        if self.folder and not self.draining and not self.plan.source.can_wait:
            self._feed()
        self.stopping = True
        self.plan.source.close()

    def close(self, reason: Literal["finished", "stopped", "failed"]) -> None:
        from processors.store.corrections import follow_pair  # it loads SciPy, which start-up skips

        with contextlib.ExitStack() as closing:
            if self.plan.upload:
                closing.callback(uploads.remove, self.plan.upload)
            if self._log:
                closing.callback(self._log.store.close)
            if self._kept:
                closing.callback(self._kept.close)
            self.plan.source.close()
            for link in self._links.values():
                link.abandon()
            if self.plan.recording and self.plan.recording.damage:
                self.notify(self.plan.recording.damage)
            if self.folder and self._log:
                self.publish([SessionEnded(time=self.time, reason=reason)])
                follow_pair(self._log.store)

    def _begin(self) -> Path:
        request, recording = self.plan.request, self.plan.recording
        opening = wiring.describe_session(
            self.plan.settings,
            id=self._id,
            title=self.plan.title,
            mode="replay" if recording else "live",
            seconds=recording.seconds if recording else None,
            synthetic=self.plan.synthetic,
        )
        details = Details(
            time=0,
            client_code=request.client_code,
            consent=request.consent,
            recording=kept_audio.FILENAME if request.keep_audio else None,
            audio_expires=request.audio_expires if request.keep_audio else None,
        )
        folder = new_session_folder(self._parent, self.plan.title)
        self._log = Log(SessionStore.create(folder))
        self.publish([*opening, details])
        self._kept = kept_audio.KeptAudio(folder) if request.keep_audio else None
        return folder

    def _carry_on(self, store: SessionStore) -> Path:
        details = store.latest(Details)
        if details and details.recording:
            self._kept = kept_audio.KeptAudio(store.folder, after=self._origin)
            self._origin = self.time = self._kept.samples  # sound can outlast the last event
            if lost := self._kept.unreadable:
                self.notify(f"The audio kept so far could not be read, and is now {lost.name}.")
        self.notify("The session was continued here. The time that it was cut off is left out.")
        return store.folder

    def _feed(self) -> None:
        source = self.plan.source
        while not source.can_wait or all(
            link.backlog < REPLAY_BACKLOG for link in self._links.values()
        ):
            chunks = [
                replace(audio, time=self._origin + audio.time)
                for audio in source.read(time.time())
                if audio.samples.size
            ]
            if not chunks:
                break
            for audio in chunks:
                self.time = audio.time
                if self._kept:
                    self._kept.write(audio)
            self.publish(chunks, producer="source")
        for role, link in self._links.items():
            if not source.can_wait and shed(link, now=self.time):
                self.notify(
                    f"The part that {WORK[role]} fell a minute behind, and skipped half a minute."
                )

    def _recover(self, role: str, link: Link, fault: str) -> None:
        part = f"The part that {WORK[role]}"
        link.faults_in_a_row += 1
        hopeless = link.faults_in_a_row > MOST_FAULTS_IN_A_ROW
        if not self.folder or (hopeless and role == "hearing"):
            raise DyadscopeError(f"{part} {fault}, so the session had to end.")
        if hopeless:
            link.abandon()
            self.trouble = f"{part} keeps failing. The session goes on without it."
            self.notify(self.trouble)
            return
        link.restart()
        caught_up = "It heard the last seconds again." if role == "hearing" else "Nothing was lost."
        outcome = "It left out what it was busy with." if link.skipping else caught_up
        self.notify(f"{part} {fault} and was restarted. {outcome}")


def _last_heard(past: SessionStore) -> int:
    last = past.last_time
    return max([last, *(m.time for m in current_markers(past) if m.time < last + MARKER_REACH)])
