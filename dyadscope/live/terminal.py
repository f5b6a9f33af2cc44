"""The host as a command: what it prints, and what Ctrl-C does."""

import signal
import threading
import webbrowser
from contextlib import closing
from pathlib import Path
from urllib.parse import urljoin

from dashboard.control import HostState, Start
from dyadscope.live.host import Host
from dyadscope.live.wire import Serving
from dyadscope.settings import Settings
from processors.store.database import SessionStore
from processors.store.provenance import too_few_voices
from streamer.errors import DyadscopeError
from streamer.events import Health

ENDING_SIGNALS = [
    s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
]


def run(
    settings: Settings,
    serving: Serving,
    first: tuple[Start, Settings] | None,
    *,
    browser: bool,
    exit_at_end: bool,
) -> None:
    """Serve the dashboard until told to end, beginning with the `first` session.

    Later ones start from `settings`, so that one client's names and voices never reach the next.
    """
    with closing(Host(settings, serving)) as host:
        if first:
            host.start(*first)
        interrupts: list[int] = []
        for number in ENDING_SIGNALS:
            signal.signal(number, lambda number, _: interrupts.append(number))
        url, state = None, host.state
        while host.session or not (interrupts or exit_at_end):
            if len(interrupts) > 1:
                host.end("stopped")
            elif interrupts:
                host.stop()
            host.step()
            if url != host.server.url and (url := host.server.url):
                print(f"Dashboard: {url}", flush=True)
                if browser:
                    once = urljoin(url, f"?ticket={serving.ticket}")
                    # A text-mode browser would block the host, and the session with it.
                    threading.Thread(target=webbrowser.open, args=[once], daemon=True).start()
            if (state.phase, state.folder) != (host.state.phase, host.state.folder):
                never_began = first is not None and state.phase == "starting"
                state = host.state
                if state.phase != "starting":
                    first = None
                _report(state, fatal=never_began or exit_at_end)
                if not (host.session or interrupts or exit_at_end):
                    print("The dashboard stays open. Press Ctrl-C to quit.", flush=True)


def _report(state: HostState, *, fatal: bool) -> None:
    problem = state.message
    if state.phase == "running":
        doing = "Replaying" if state.source == "file" else "Listening"
        print(f"{doing}. Ctrl-C stops and saves.", flush=True)
    elif state.phase in ("ended", "failed") and state.folder:
        print(f"Saved: {state.folder}", flush=True)
        if not problem:
            with SessionStore(Path(state.folder)) as store:
                latest = {event.condition: event for event in store.events(Health)}
                faults = [event.detail for event in latest.values() if event.active]
                if faults:
                    print("The signal was faulty at the end:", *faults, flush=True)
                elif reason := too_few_voices(store):
                    print(reason, flush=True)
    if problem and fatal:
        raise DyadscopeError(problem)
    if problem:
        print(problem, flush=True)
