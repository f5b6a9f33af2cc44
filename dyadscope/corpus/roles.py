"""Who is who in each session of a corpus: from evidence, never from the order of speaking."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from dyadscope.corpus.assignment import Evidence, assign
from dyadscope.corpus.evidence import BY_THE_USER, Case, open_case
from dyadscope.corpus.session import digest, file_digest
from dyadscope.corpus.workers import Workers
from dyadscope.files import write_files
from dyadscope.manifest import Entry
from processors.events import Names
from processors.store.database import SessionStore
from processors.store.events import USER, Role, Roles
from processors.store.names import speaker_names

PRODUCER = "roles"
SLACK = 0.15
"""How much less alike a match may be than when nobody vouches that the person is there."""


def settle_roles(entries: Sequence[Entry], workers: Workers) -> list[Entry]:
    """Name each session's speakers where the evidence allows, and say so in its entry."""
    cases = [open_case(entry) for entry in entries if entry.people]
    basis = digest([_basis(case) for case in cases])
    if any(_stored(case.folder).basis != basis for case in cases):
        for case, roles in _find_roles(cases, workers).items():
            _store(case, Roles(time=0, roles=roles, basis=basis))
    return [_with_speakers(entry, _stored(entry.folder).roles) for entry in entries if entry.folder]


def as_now_named(entry: Entry) -> Entry:
    """A finished session's entry, following any names that the user has given there since."""
    assert entry.folder
    with SessionStore(entry.folder) as store:
        if not store.latest(Names, producer=USER):
            return entry
    if named := _named_by_the_user(open_case(entry)):
        return _with_speakers(entry, named)
    stored = _stored(entry.folder).roles
    same_people = [role.role for role in stored] == [person.role for person in entry.people]
    return _with_speakers(entry, stored) if same_people else entry


def store_named_roles(entry: Entry) -> None:
    """Let a finished session's roles follow the user's names. Other evidence may have gone."""
    case = open_case(entry)
    if named := _named_by_the_user(case):
        _store(case, Roles(time=0, roles=named, basis=_basis(case)))


def _named_by_the_user(case: Case) -> tuple[Role, ...]:
    named = any(evidence.source == BY_THE_USER for evidence in case.evidence)
    return _assign(case, case.evidence) if named else ()


def _basis(case: Case) -> str:
    people = [(person.role, person.id, file_digest(person.clip)) for person in case.entry.people]
    return digest(people, case.entry.dyad, case.evidence, case.spans)


def _find_roles(cases: list[Case], workers: Workers) -> dict[Case, tuple[Role, ...]]:
    found = {case: _assign(case, case.evidence) for case in cases}
    if unsettled := [case for case in cases if any(role.speaker is None for role in found[case])]:
        from dyadscope.corpus.voices import Voices
        from streamer.voiceprints import same_voice_above

        voices = Voices(cases, unsettled, workers)
        for case in unsettled:
            evidence = [
                (voices.evidence(case, person) if known.speaker is None else None) or known
                for person, known in zip(case.entry.people, case.evidence, strict=True)
            ]
            found[case] = _assign(case, evidence, same_voice_above(case.settings.hearing) - SLACK)
    return found


def _assign(case: Case, evidence: Sequence[Evidence], floor: float = 1.0) -> tuple[Role, ...]:
    roles = [person.role for person in case.entry.people]
    return assign(roles, evidence, case.speakers, least_likeness=floor)


def _stored(folder: Path) -> Roles:
    with SessionStore(folder) as store:
        return store.latest(Roles) or Roles(time=0, roles=(), basis="")


def _store(case: Case, found: Roles) -> None:
    names = dict(enumerate(case.labels))
    names |= {role.speaker: role.role for role in found.roles if role.speaker is not None}
    named = tuple(names.get(speaker, "") for speaker in range(max(names, default=-1) + 1))
    stored = _stored(case.folder)
    with SessionStore(case.folder) as store:
        if not stored.basis or stored.roles != found.roles:
            naming = [] if store.latest(Names, producer=USER) else [Names(time=0, names=named)]
            # Without a basis until the files are rewritten, so that a killed run does this again.
            store.append(PRODUCER, [*naming, replace(found, basis="")])
            write_files(case.folder, case.folder)
        store.append(PRODUCER, [found])


def _with_speakers(entry: Entry, roles: Sequence[Role]) -> Entry:
    assert entry.folder
    with SessionStore(entry.folder) as store:
        names = speaker_names(store)
    people = tuple(
        replace(person, speaker=None if role.speaker is None else names[role.speaker])
        for person, role in zip(entry.people, roles, strict=False)
    )
    return replace(entry, people=people)
