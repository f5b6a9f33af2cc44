"""Starting and ending the host's processes."""

import os
import subprocess
import sys
import threading
import uuid
from contextlib import suppress

import msgspec

from dyadscope.live.wire import Assignment
from streamer.bus import Hub
from streamer.codec import Message
from streamer.event import Event

STARTING_SECONDS = 120.0
ANSWERING_SECONDS = float(os.environ.get("DYADSCOPE_HUNG_AFTER", 20))

# Each library would otherwise start a thread per core, and on a laptop they fight.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Child:
    """One run of one process. It exits when its standard input closes, so it is never orphaned."""

    def __init__(
        self,
        hub: Hub,
        role: str,
        settings: msgspec.Struct,
        *,
        session: str = "",
        clips: tuple[bytes, ...] = (),
    ) -> None:
        self.name = f"{role}-{uuid.uuid4().hex[:8]}"
        self.ready = False
        self.warm = False
        self._hub, self._session = hub, session
        self._waited = 0.0
        self._process = subprocess.Popen(
            # -P keeps a folder of the user's called "configs" or "dashboard" off the path.
            [sys.executable, "-P", "-m", "dyadscope.live", role],
            stdin=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
            # Ctrl-C is for the host, which then lets each child finish its work.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assignment = Assignment(
            role=role,
            name=self.name,
            hub=hub.address,
            session=session,
            settings=msgspec.Raw(msgspec.json.encode(settings)),
            clips=clips if role == "hearing" else (),
        )
        # Clips overflow the pipe, and the host must not wait for a child that may never read.
        self._assigning = threading.Thread(target=self._assign, args=[assignment], daemon=True)
        self._assigning.start()

    def send(self, message: Message[Event]) -> None:
        self._hub.send(self.name, msgspec.structs.replace(message, session=self._session))

    def answered(self) -> None:
        """Its first answer says that it is ready, and its second that it has caught up."""
        self.ready, self.warm, self._waited = True, self.ready, 0.0

    def fault(self, *, waited: float) -> str | None:
        """What is wrong with it, given that it has owed an answer for `waited` seconds more."""
        self._waited += waited
        if self._process.poll() is not None:
            return "stopped"
        limit = ANSWERING_SECONDS if self.warm else STARTING_SECONDS
        return "stopped answering" if self._waited > limit else None

    def end(self) -> None:
        self._process.kill()
        self._assigning.join()
        self._process.communicate()

    def _assign(self, assignment: Assignment) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(msgspec.json.encode(assignment) + b"\n")
            self._process.stdin.flush()
