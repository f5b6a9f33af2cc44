"""Past sessions: finding them, adding to them and deleting them."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from processors.events import Details, Marker, Names, SessionEnded
from processors.store.corrections import corrections, follow_pair
from processors.store.database import FILENAME, SessionStore, claim, writer_lock
from processors.store.events import USER, Roles
from processors.store.export import export_session
from processors.store.folders import set_aside
from processors.store.tables import current_markers
from streamer.errors import DyadscopeError
from streamer.event import to_seconds
from streamer.events import Turn


class Listing(msgspec.Struct, frozen=True, kw_only=True):
    """What a list of sessions shows of one."""

    folder: Path
    title: str
    started: str
    id: str = ""
    seconds: float = 0.0
    names: tuple[str, ...] = ()
    client_code: str = ""
    setting: str = "room"
    mode: str = ""
    synthetic: bool = False
    ended: str | None = None
    """Why it ended; None while it runs, or if it was interrupted."""
    doubtful_roles: bool = False
    """A corpus run could not tell who is who, and nobody has named the speakers since."""
    notes: tuple[str, ...] = ()
    problem: str | None = None
    """Why it cannot be opened. Such a session is still listed, so that it can be deleted."""


def session_folders(root: Path) -> list[Path]:
    return sorted(p.parent for p in root.glob(f"*/{FILENAME}") if p.parent.name[0] != ".")


def list_sessions(root: Path, search: str = "") -> list[Listing]:
    """The sessions in `root`, newest first, that hold every word of `search`."""
    listings = [
        listing for listing in map(describe, session_folders(root)) if _has(listing, search)
    ]
    return sorted(listings, key=_start, reverse=True)


def by_client(listings: Iterable[Listing]) -> dict[str, list[Listing]]:
    """Each client code's sessions, oldest first. Those without a code are under ""."""
    groups: dict[str, list[Listing]] = {}
    for listing in sorted(listings, key=_start):
        groups.setdefault(listing.client_code, []).append(listing)
    return groups


def describe(folder: Path) -> Listing:
    try:
        with SessionStore(folder) as store:
            return _listing(store)
    except DyadscopeError as error:
        changed = datetime.now().astimezone()
        with suppress(OSError):  # the folder may be gone
            changed = datetime.fromtimestamp(folder.stat().st_mtime).astimezone()
        started = changed.isoformat(timespec="seconds")
        return Listing(folder=folder, title=folder.name, started=started, problem=str(error))


def was_edited(folder: Path) -> bool:
    """Whether someone has added notes, names or corrections since the session ended."""
    with suppress(DyadscopeError), SessionStore(folder) as store:
        return bool(store.next_sequence(USER) or corrections(store))
    return False


def annotate(folder: Path, event: Names | Marker | Details) -> None:
    """Add to a session that has ended, and refresh its exported files."""
    with SessionStore(folder) as store:
        store.append(USER, [event])
        follow_pair(store)
        export_session(folder)


def delete_session(folder: Path) -> None:
    """Remove a session's folder with all that is in it, unless it is still being written."""
    if not (folder / FILENAME).is_file():
        raise DyadscopeError(f"{folder} is not a session folder, so nothing was deleted.")
    lock = writer_lock(folder)
    claim(lock)
    lock.release()  # Windows cannot delete an open file
    try:
        # The database goes last: if Windows refuses a file that is open, the session stays listed.
        for path in folder.iterdir():
            if path.is_file() and not path.name.startswith(FILENAME):
                path.unlink()
        shutil.rmtree(folder.resolve())
        folder.unlink(missing_ok=True)  # the link to it, if it was reached through one
    except OSError as error:
        raise DyadscopeError(f"Could not delete all of {folder}: {error.strerror}.") from error


def expire_audio(root: Path, today: date | None = None) -> list[Path]:
    """Delete kept audio whose expiry date has come. Returns the sessions that lost theirs."""
    expired = []
    for folder in session_folders(root):
        # One running or unreadable session must not keep the others' audio alive.
        with suppress(DyadscopeError, OSError), SessionStore(folder) as store:
            details = store.latest(Details)
            if details and details.recording and _is_due(details, today or date.today()):
                store.claim()
                audio = folder / Path(details.recording).name
                for path in (audio, *set_aside(audio)):
                    path.unlink(missing_ok=True)
                store.append(USER, [replace(details, recording=None, audio_expires=None)])
                expired.append(folder)
    return expired


def _is_due(details: Details, today: date) -> bool:
    return details.audio_expires is not None and details.audio_expires[:10] <= today.isoformat()


def _listing(store: SessionStore) -> Listing:
    started = store.started
    ended, details, roles = store.latest(SessionEnded), store.latest(Details), store.latest(Roles)
    last = ended or store.latest(Turn)
    names = given.names if (given := store.latest(Names)) else ()
    unsettled = roles and any(role.speaker is None for role in roles.roles)
    return Listing(
        folder=store.folder,
        title=started.title,
        started=started.started,
        id=started.id,
        seconds=to_seconds(last.time) if last else 0.0,
        names=names,
        client_code=details.client_code.strip() if details else "",
        setting=started.setting,
        mode=started.mode,
        synthetic=started.synthetic,
        ended=ended.reason if ended else None,
        doubtful_roles=bool(unsettled) and not store.latest(Names, producer=USER),
        notes=tuple(marker.text for marker in current_markers(store)),
    )


def _has(listing: Listing, search: str) -> bool:
    fields = (listing.title, listing.started[:10], listing.client_code)
    text = " ".join((*fields, *listing.names, *listing.notes)).casefold()
    return all(word in text for word in search.casefold().split())


def _start(listing: Listing) -> datetime:
    return datetime.fromisoformat(listing.started)
