"""The level meter, and the faults that show in the samples alone."""

import numpy as np

from streamer.event import SAMPLE_RATE, Array, Event
from streamer.events import Audio, Level
from streamer.health import BLOCK, CLIPPED_ABOVE, DEAD_BELOW, Blocks, Conditions, decibels
from streamer.twins import Twins

DEAD_AFTER = 5 * SAMPLE_RATE
NEVER_HEARD_AFTER = 30 * SAMPLE_RATE
CALL_SILENT_AFTER = 180 * SAMPLE_RATE
ROOM_TONE = 3 * SAMPLE_RATE
"""So much sound that is not its speaker's shows that a channel is an open microphone."""
FLOOR_WITHIN = 3.0
SPEECH_MARGIN = 15.0
GATED_SHARE = 0.05
"""A channel with this much silence between its sounds is a line that closes by itself."""
CLIPPED_SHARE = 0.002
CLIPPING_LINGERS = 2 * SAMPLE_RATE


class Channel:
    """What one channel has delivered so far, which decides what its silence means."""

    def __init__(self) -> None:
        self.silent_for = 0
        self._sound = self._room_tone = self._gaps = 0
        self._floor, self._peak = np.inf, -np.inf

    @property
    def never_heard(self) -> bool:
        return not self._sound and self.silent_for >= NEVER_HEARD_AFTER

    @property
    def died(self) -> bool:
        gated = self._gaps > GATED_SHARE * self._sound
        return self.silent_for >= DEAD_AFTER and self._room_tone >= ROOM_TONE and not gated

    def speaks(self, level: float) -> bool:
        return level > max(self._floor + SPEECH_MARGIN, self._peak - SPEECH_MARGIN)

    def hear(self, level: float, *, another_speaks: bool) -> None:
        """Take a block that is not silent."""
        if self.died:
            self._room_tone = 0  # or it is a line, whose first silence this was
        elif self._sound:
            self._gaps += self.silent_for
        self.silent_for = 0
        self._sound += BLOCK
        if another_speaks or abs(level - self._floor) < FLOOR_WITHIN:
            self._room_tone += BLOCK
        self._floor, self._peak = min(self._floor, level), max(self._peak, level)


class InputMonitor:
    def __init__(self, conditions: Conditions, *, call: bool) -> None:
        self._conditions = conditions
        self._call = call
        self._blocks, self._clipped = Blocks(), Blocks()
        self._channels: list[Channel] = []
        self._twins: Twins | None = None
        self._last_clipped = -CLIPPING_LINGERS
        self._last_missing = 0

    def handle(self, audio: Audio) -> list[Event]:
        events: list[Event] = []
        start = self._blocks.end
        if audio.time == start:
            return events
        for cause in ("dropped", "unplugged"):
            events += self._conditions.update(cause, audio.missing == cause, at=start, time=start)
        if audio.missing:
            self._last_missing = audio.time
        else:
            events += self._conditions.update("switched", audio.switched, at=start, time=start)
        blocks = self._blocks.add(audio.samples), self._clipped.add(audio.clipping)
        for (start, block), (_, clipped) in zip(*blocks, strict=True):
            events += self._judge(block, clipped, start)
        return events

    def _judge(self, block: Array, clipped: Array, start: int) -> list[Event]:
        end = start + BLOCK
        levels = decibels(block.var(1)).tolist()
        self._follow_channels(block, levels, missing=self._last_missing > start)
        self._twins = self._twins or Twins(len(block))
        if max(clipped.mean(), *(np.abs(block) > CLIPPED_ABOVE).mean(axis=1)) > CLIPPED_SHARE:
            self._last_clipped = end
        dead_for, call_silent_for = self._dead_for(), self._call_silent_for()
        began = {
            "dead": end - dead_for if dead_for else None,
            "silent-call": end - call_silent_for if call_silent_for else None,
            "duplicate": self._twins.hear(block, start),
            "clipping": start if end - self._last_clipped < CLIPPING_LINGERS else None,
        }
        events: list[Event] = [Level(time=end, decibels=tuple(levels))]
        for condition, since in began.items():
            at = start if since is None else since
            events += self._conditions.update(condition, since is not None, at=at, time=end)
        return events

    def _follow_channels(self, block: Array, levels: list[float], *, missing: bool) -> None:
        self._channels = self._channels or [Channel() for _ in block]
        speaking = [c.speaks(level) for c, level in zip(self._channels, levels, strict=True)]
        for n, channel in enumerate(self._channels):
            if missing:
                channel.silent_for = 0
            elif np.ptp(block[n]) > DEAD_BELOW:
                channel.hear(levels[n], another_speaks=sum(speaking) > speaking[n])
            else:
                channel.silent_for += BLOCK

    def _dead_for(self) -> int:
        microphones = self._channels[:1] if self._call else self._channels
        all_silent = all(each.silent_for >= DEAD_AFTER for each in microphones)
        dead = [each.silent_for for each in microphones if each.died or each.never_heard]
        return max(dead, default=all_silent * min(each.silent_for for each in microphones))

    def _call_silent_for(self) -> int:
        # A call's line is truly silent while its speaker listens, which is no fault.
        lines = self._channels[1:] if self._call else []
        silent = (c for c in lines if c.never_heard or c.silent_for >= CALL_SILENT_AFTER)
        return max((line.silent_for for line in silent), default=0)
