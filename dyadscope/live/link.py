"""The host's side of one worker: what it is owed, what it has answered, and its restarts."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from dyadscope.live.child import Child
from dyadscope.live.log import Entry, Log
from streamer.codec import Message
from streamer.event import Event
from streamer.events import Audio

IN_FLIGHT = 8
"""Messages sent ahead of their answers. The rest wait here, where they can still be shed."""


class Job(NamedTuple):
    """An event to handle or, with no entry, the order to finish."""

    entry: Entry | None


class Link:
    """Each job stays queued until it is answered, so that each takes effect exactly once."""

    def __init__(self, spawn: Callable[[], Child], *, sequence: int = 0) -> None:
        self.child = spawn()
        self.wanted: frozenset[str] = frozenset()
        self.finishing = self.finished = False
        self.faults_in_a_row = 0
        self._spawn = spawn
        self._sent: deque[Job] = deque()
        self.waiting: deque[Job] = deque()
        self._sequence = sequence

    @property
    def backlog(self) -> int:
        return len(self._sent) + len(self.waiting)

    @property
    def owes_answer(self) -> bool:
        return bool(self._sent) or not self.child.warm

    @property
    def skipping(self) -> bool:
        """After a second fault in a row, what the worker was handling is taken for the cause."""
        return self.faults_in_a_row > 1

    def offer(self, entry: Entry) -> None:
        if type(entry.event).__name__ in self.wanted and not self.finishing:
            self.waiting.append(Job(entry))
            self._send_more()

    def finish(self) -> None:
        if not self.finishing:
            self.finishing = True
            self.waiting.append(Job(None))
            self._send_more()

    def welcome(self, wanted: list[str], log: Log | None) -> None:
        """Bring a newly loaded worker up to date with all that was answered before it."""
        self.wanted = frozenset(wanted)
        unanswered = [job.entry for job in self.waiting if job.entry]
        audio = Audio.__name__ in self.wanted and not self.skipping
        past = log.recall(without=unanswered, audio=audio) if log else []
        self.child.send(Message(verb="recall", sequence=self._sequence, events=past))
        self._send_more()

    def acknowledge(self, answer: Message[Event]) -> None:
        self.finished = self._sent.popleft().entry is None
        self._sequence = answer.sequence + len(answer.events)
        self.faults_in_a_row = 0
        self._send_more()

    def restart(self) -> None:
        self.child.end()
        if self.skipping and self._sent and self._sent[0].entry:
            self._sent.popleft()
        self.waiting.extendleft(reversed(self._sent))
        self._sent.clear()
        self.child = self._spawn()

    def abandon(self) -> None:
        self.child.end()
        self._sent.clear()
        self.waiting.clear()
        self.finishing = self.finished = True

    def _send_more(self) -> None:
        while self.child.ready and self.waiting and len(self._sent) < IN_FLIGHT:
            job = self.waiting.popleft()
            self._sent.append(job)
            self.child.send(
                Message(verb="events", events=[job.entry.event])
                if job.entry
                else Message(verb="finish")
            )
