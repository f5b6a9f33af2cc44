"""Whether the segmentation hears one voice or two across the boundary between two pieces."""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise

from streamer.event import Array
from streamer.pieces import Cut

REVISED_PIECES = 8
UNLINKED = 0.5
AMPLE_CONTEXT = 200
"""A window's opinion counts in full if it has so many frames on each side of the boundary."""


@dataclass
class _Link:
    start: int
    end: int
    frames: Array
    """The frames of the session that show whose voice the piece has."""
    same: float = UNLINKED
    weight: float = 0.0


class Links:
    """Averages the opinions of the windows that hold one channel's latest pieces.

    The first window to reach a reply has heard little of it, and is often wrong.
    """

    def __init__(self) -> None:
        self._recent: deque[_Link] = deque()

    def revise(self, cuts: list[Cut], activity: Array, *, first: int) -> list[float]:
        """For the latest pieces, ending with `cuts`, the chance that each has the last one's voice.

        `activity` has the shape (frames, 3), and starts at frame `first` of the session.
        """
        while len(self._recent) > REVISED_PIECES:
            self._recent.popleft()
        for cut in cuts:
            own = cut.clean[(cut.clean >= cut.start) & (cut.clean < cut.end)]
            frames = first + (own if len(own) else cut.clean)
            self._recent.append(_Link(first + cut.start, first + cut.end, frames))
        # A window numbers its voices afresh, so every piece is looked up in this one.
        seen = [(k, activity[k.frames[k.frames >= first] - first].sum(0)) for k in self._recent]
        for (earlier, before), (link, after) in pairwise(seen):
            if before.any() and after.any():
                same = (before @ after + UNLINKED / 10) / (before.sum() * after.sum() + 1 / 10)
                context = min(earlier.end - first, first + len(activity) - link.start)
                weight = min(max(context, 1), AMPLE_CONTEXT)
                link.weight += weight
                link.same += (float(same) - link.same) * weight / link.weight
        return [link.same for link in self._recent][-max(len(cuts), REVISED_PIECES) :]
