"""What the host tells a process when it starts it, and the events that they exchange."""

import msgspec

import dashboard.control
import processors.events
import streamer.events
from streamer.bus import Address
from streamer.codec import Codec

CODEC = Codec([streamer.events, processors.events, dashboard.control])


class Serving(msgspec.Struct, frozen=True, kw_only=True):
    """Where and how the dashboard listens."""

    token: str
    ticket: str | None = None
    """Opens the page once. Unlike the token, it is safe in a browser's command line."""
    sessions: str
    host: str = "127.0.0.1"
    port: int | None = None
    """None takes the usual port, or any other if that one is busy."""
    certificate: str | None = None
    key: str | None = None


class Assignment(msgspec.Struct, frozen=True, kw_only=True):
    """Sent on a child's standard input, where other accounts cannot read the keys in it."""

    role: str
    """"server", or a process of the pipeline."""
    name: str
    hub: Address
    session: str
    settings: msgspec.Raw
    """As JSON: `Serving` for the server, `Settings` for the others."""
    clips: tuple[bytes, ...] = ()
    """For hearing, those of `Start`. They are no setting, since settings are stored."""
