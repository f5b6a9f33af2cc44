"""What the corpus holds, and what was left out of it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dyadscope.validation.findings import Finding
from dyadscope.validation.sessions import UNSETTLED, Direction, Session, sessions_of
from processors.store.folders import as_unicode
from streamer.errors import DyadscopeError


def require_comparable(sessions: list[Session]) -> None:
    """Raw values depend on the settings, so a difference in these would pass for an effect."""
    first = sessions[0]
    for session in sessions:
        if differing := [k for k, v in session.method.items() if v != first.method.get(k)]:
            raise DyadscopeError(
                f"{first.folder} and {session.folder} differ in {', '.join(differing)}, so their "
                "measures cannot be pooled. Analyse all the recordings in the same way."
            )


def overview(
    sessions: list[Session],
    directions: list[Direction],
    failures: Sequence[tuple[str, str]],
    copies: Sequence[tuple[Path, Path]],
) -> list[Finding]:
    exchanges: Counter[Session] = Counter()
    for direction in directions:
        exchanges[direction.session] += len(direction.turns)
    unsettled = set(sessions_of([d for d in directions if d.label == UNSETTLED]))
    rows = [
        {
            "session": session.folder.name,
            "dyad": session.entry.dyad,
            "therapist": session.entry.therapist,
            "roles": "not settled" if session in unsettled or not session.people else "settled",
            "exchanges": exchanges[session],
            "word_unit": session.word_unit,
            "ced_outdated": session.ced_outdated,
        }
        for session in sessions
    ]
    therapists = {session.entry.therapist for session in sessions} - {None}
    said = [
        f"Sessions: {len(sessions)}.",
        f"Dyads: {len({session.dyad for session in sessions})}.",
        f"Therapists: {len(therapists) or 'none named'}.",
        f"Exchanges: {exchanges.total():,}.",
    ]
    if unsettled:
        said.append(f"Sessions whose roles are not settled: {len(unsettled)}.")
    if outdated := sum(session.ced_outdated for session in sessions):
        said.append(
            f"Sessions whose CED is left out, because a correction outdated it: {outdated}. "
            "Give such a session's turns.rttm as its `turns` in the manifest to compute it again."
        )
    if failures:
        said.append(f"Recordings that could not be analysed: {len(failures)}.")
    if copies:
        said.append(f"Recordings that are left out because they repeat another: {len(copies)}.")
    if any(session.entry.dyad is None for session in sessions):
        said.append("Sessions with no dyad or ids in the manifest are taken to be of new people.")
    if len({session.word_unit for session in sessions} - {None}) > 1:
        said.append("The sessions use different kinds of word, which moves raw PCA values.")
    if len(versions := sorted({session.version for session in sessions})) > 1:
        said.append(
            f"The sessions come from dyadscope {' and '.join(versions)}, whose numbers may differ. "
            "Analyse them all with one version."
        )
    causes = [*failures, *((str(copy), f"It repeats {kept}.") for copy, kept in copies)]
    left_out = [
        {"recording": as_unicode(recording), "cause": as_unicode(cause)}
        for recording, cause in causes
    ]
    return [Finding("corpus", rows, verdict=" ".join(said)), Finding("corpus-left-out", left_out)]
