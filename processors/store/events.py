"""Events about a stored session: where it came from, who is who, and what was corrected."""

import msgspec

from processors.entrainment.settings import Profile
from streamer.event import Event

USER = "user"
"""The producer of what a person adds to a session after it has ended."""
EXCLUDED = "excluded"
"""The flag of a turn that a correction left out. It keeps its id, and has no words or measures."""


class Origin(Event, frozen=True, kw_only=True):
    """What `analyze` read. `time` is the length of the audio that it held."""

    fingerprint: str
    """A hash of the input, the settings and the models, by which finished work is recognised."""
    snr_db: float | None
    """Speech against the pauses; None without enough of either."""
    damage: str | None = None
    aligned_share: float | None = None
    """The share of a transcript's words that were found in the audio."""
    excluded: tuple[tuple[int, int], ...] = ()
    """The start and end of each stretch that the manifest left out, in samples."""


class Role(msgspec.Struct, frozen=True, kw_only=True):
    """Which speaker one of a manifest's people is."""

    role: str
    speaker: int | None
    """None until it is settled."""
    evidence: str
    confidence: float | None = None
    """By how much, in cosine similarity of voices, this beats the next best assignment."""
    likeliest: int | None = None


class Roles(Event, frozen=True, kw_only=True):
    """Who is who, as a corpus run found it. The latest one holds."""

    roles: tuple[Role, ...]
    basis: str
    """A hash of all the evidence, so that a rerun need not listen to the voices again."""


class Reassignment(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag=True):
    turn: int
    speaker: int


class Exclusion(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag=True):
    start: int
    end: int


Correction = Reassignment | Exclusion


class Revision(Event, frozen=True, kw_only=True):
    """Opens a revision: the original session with all of these corrections applied in order."""

    number: int
    corrections: tuple[Correction, ...]
    profiles: tuple[Profile, ...] = ()
    """By speaker, the global axes that a corpus run took from all of that person's sessions."""
    pair: tuple[int, int] | None = None
    """The one pair to measure, if swapped names have moved it from the settings' speakers."""
