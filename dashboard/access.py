"""Who may use the server: the host, by the printed token, and observers, by revocable links."""

import hashlib
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

LOOPBACK = ("127.0.0.1", "localhost")
"""The names under which only this computer reaches the server."""


@dataclass(frozen=True)
class Pass:
    """What one token allows."""

    token: str = field(repr=False)
    name: str
    session: str | None = None
    """The one session that an observer may see; None for the host."""
    session_id: str | None = None
    """Its name may pass to another session, once its folder is removed by hand."""
    hears: bool = False

    @property
    def is_host(self) -> bool:
        return self.session is None

    @cached_property
    def id(self) -> str:
        return _digest("id", self.token)

    @cached_property
    def base(self) -> str:
        """The unguessable path that this pass's page and cookie live under.

        Browsers send a cookie to every port of a computer, so only its path can keep it from
        another server there.
        """
        return f"/{_digest('path', self.token)}"

    def reason_for(self, error: Exception) -> str:
        """An error's own words may name a path on the host's computer."""
        return str(error) if self.is_host else "This session cannot be used at the moment."

    def accepts(self, token: str) -> bool:
        return _same(self.token, token)


class Passes:
    """The passes in force. Observers' live in memory only, so they end with the server."""

    def __init__(self, token: str, ticket: str | None = None) -> None:
        self.host = Pass(token, "Host")
        self._ticket = ticket
        self.observers: dict[str, Pass] = {}

    def __iter__(self) -> Iterator[Pass]:
        return iter((self.host, *self.observers.values()))

    def redeem(self, ticket: str) -> bool:
        """True only once. Other accounts can read the address that a browser is started with."""
        if not self._ticket or not _same(self._ticket, ticket):
            return False
        self._ticket = None
        return True

    def invite(self, name: str, session: str, *, session_id: str, hears: bool) -> Pass:
        observer = Pass(secrets.token_urlsafe(32), name, session, session_id, hears)
        self.observers[observer.id] = observer
        return observer

    def revoke_all(self, session: str) -> None:
        self.observers = {
            id: each for id, each in self.observers.items() if each.session != session
        }


def _same(secret: str, offered: str) -> bool:
    return secrets.compare_digest(secret.encode(), offered.encode(errors="replace"))


def _digest(purpose: str, token: str) -> str:
    return hashlib.sha256(f"{purpose}:{token}".encode()).hexdigest()[:20]
