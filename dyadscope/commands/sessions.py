"""The commands that open the dashboard: `live`, `replay`, `demo` and `serve`."""

import ipaddress
import math
import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, confirm

from dyadscope.commands.options import (
    Call,
    Channels,
    Config,
    Enrol,
    Out,
    Pair,
    Speakers,
    sessions_folder,
)
from streamer.errors import DyadscopeError

if TYPE_CHECKING:
    from dyadscope.settings import Settings

Speed = Annotated[str, Option(metavar="N|max", help="1 is as it was spoken.")]
Browser = Annotated[bool, Option("--browser/--no-browser", help="Open the dashboard.")]
Exit = Annotated[bool, Option("--exit", help="Quit when the session ends.")]
Port = Annotated[
    int | None, Option(min=0, max=65535, help="The dashboard's port.", show_default="a free one")
]
KeepAudio = Annotated[bool, Option("--keep-audio", help="Save the sound with the session.")]


def live(
    device: Annotated[
        str | None,
        Option(metavar="NAME|browser", help="Part of a microphone's name, or the browser's."),
    ] = None,
    config: Config = None,
    speakers: Speakers = None,
    channels: Channels = False,
    call: Call = False,
    pair: Pair = None,
    enrol: Enrol = None,
    out: Out = None,
    keep_audio: KeepAudio = False,
    resume: Annotated[
        Path | None,
        Option(
            "--continue",
            metavar="SESSION_FOLDER",
            help="Add to a session that was cut off, with its own settings.",
        ),
    ] = None,
    port: Port = None,
    browser: Browser = True,
    exit: Exit = False,
) -> None:
    """Listen to a microphone and plot the conversation as it happens."""
    source = "browser" if device == "browser" else "microphone"
    request = {"source": source, "device": device, "keep_audio": keep_audio}
    if resume and any((config, speakers, channels, call, pair, enrol, out, keep_audio)):
        raise DyadscopeError("A continued session keeps its own settings. Give only --device.")
    if resume:
        _confirm_order(resume)
        request["resume"], out = str(resume.absolute()), resume.absolute().parent
    configured = _settings(config)
    settings = _settings(
        configured, speakers=speakers, channels=channels, call=call, pair=pair, enrol=enrol
    )
    _run(configured, (request, settings), out, browser, exit, port=port)


def replay(
    file: Annotated[Path, Argument(help="An audio or video file.", readable=False)],
    speed: Speed = "1",
    config: Config = None,
    speakers: Speakers = None,
    channels: Channels = False,
    call: Call = False,
    pair: Pair = None,
    enrol: Enrol = None,
    out: Out = None,
    port: Port = None,
    browser: Browser = True,
    exit: Exit = False,
) -> None:
    """Play a recording through the live pipeline."""
    if (file := file.expanduser()).is_dir():
        raise DyadscopeError(
            f"{file} is a folder, and replay takes one recording. `dyadscope analyze` takes a "
            "folder of recordings, and `dyadscope serve --out` a folder of past sessions."
        )
    request = {"source": "file", "path": str(file), "speed": _speed(speed)}
    configured = _settings(config)
    settings = _settings(
        configured, speakers=speakers, channels=channels, call=call, pair=pair, enrol=enrol
    )
    _run(configured, (request, settings), out, browser, exit, port=port)


def demo(
    speed: Speed = "1",
    out: Out = None,
    port: Port = None,
    browser: Browser = True,
    exit: Exit = False,
) -> None:
    """Replay the bundled synthetic dialogue, in which one voice starts to follow the other."""
    from dyadscope.demo import NAMES, RECORDING

    request = {"source": "file", "path": str(RECORDING), "speed": _speed(speed), "names": NAMES}
    settings = _settings()
    _run(settings, (request | {"title": "demo"}, settings), out, browser, exit, port=port)


def serve(
    config: Config = None,
    out: Out = None,
    port: Port = None,
    browser: Browser = True,
    host: Annotated[
        str, Option(help="This computer's name or address, for observers elsewhere. Needs TLS.")
    ] = "127.0.0.1",
    certificate: Annotated[Path | None, Option(help="A TLS certificate, as PEM.")] = None,
    key: Annotated[Path | None, Option(help="The certificate's private key, as PEM.")] = None,
) -> None:
    """Open the dashboard, to start a session there or look at past ones."""
    from dashboard.access import LOOPBACK
    from dyadscope.wiring import model_files

    if host not in LOOPBACK and not certificate:
        raise DyadscopeError("Serving beyond this computer needs TLS: add --certificate and --key.")
    if _is_wildcard(host):
        raise DyadscopeError("Give --host the name or address that observers will open.")
    settings = _settings(config)
    model_files(settings)
    tls = {"certificate": certificate and str(certificate), "key": key and str(key)}
    _run(settings, None, out, browser, False, port=port, host=host, **tls)


def _confirm_order(folder: Path) -> None:
    """Voices are never stored, so a continued session must be told again who is who."""
    from processors.store.database import SessionStore
    from processors.store.names import speaker_names

    with SessionStore(folder) as store:
        order = ", then ".join(speaker_names(store))
    confirm(f"Will they first speak in this order, or be on these channels: {order}?", abort=True)


def _settings(config: "Settings | str | None" = None, **options: Any) -> "Settings":
    from dyadscope.settings import load_settings

    return load_settings(config, **options)


def _run(
    settings: "Settings",
    first: tuple[dict[str, Any], "Settings"] | None,
    out: Path | None,
    browser: bool,
    exit_at_end: bool,
    **address: Any,
) -> None:
    from dashboard.control import Start
    from dyadscope.live import terminal
    from dyadscope.live.wire import Serving

    serving = Serving(
        token=secrets.token_urlsafe(24),
        ticket=secrets.token_urlsafe(24),
        sessions=str(sessions_folder(out)),
        **address,
    )
    start = (Start(**first[0]), first[1]) if first else None
    terminal.run(settings, serving, start, browser=browser, exit_at_end=exit_at_end)


def _speed(text: str) -> float | None:
    if text == "max":
        return None
    try:
        speed = float(text)
    except ValueError:
        speed = math.nan
    if not 0 < speed < math.inf:
        raise DyadscopeError(f"--speed takes a number above 0, or max; not {text!r}.")
    return speed


def _is_wildcard(host: str) -> bool:
    try:
        return ipaddress.ip_address(host or "0.0.0.0").is_unspecified
    except ValueError:
        return False
