"""A tab driven by bare DevTools commands. Playwright would copy every websocket frame as well."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright
from websockets.sync.client import ClientConnection, connect

from tests.dashboard.browsing import LAPTOP
from tests.dashboard.serving import client
from tests.running import until

FLAGS = (
    "--headless",
    "--no-sandbox",
    "--disable-background-networking",
    "--remote-debugging-port=0",
)

# A message posted from an animation frame arrives once that frame has been laid out and painted.
HELPERS = """
    const { charts } = await import(`${document.baseURI}static/plots/chart.js`);
    const { feed } = await import(`${document.baseURI}static/feed.js`);
    const frame = () => new Promise(requestAnimationFrame);
    const painted = () => new Promise((resolve) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = resolve;
        port2.postMessage(null);
    });
"""


class Tab:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._send(
            "Emulation.setDeviceMetricsOverride", **LAPTOP, deviceScaleFactor=1, mobile=False
        )

    def open(self, url: str) -> None:
        self._send("Page.navigate", url=url)
        until(lambda: self.call("() => document.readyState === 'complete'"))

    def call(self, function: str, argument: object = None) -> Any:
        """What a JavaScript function returns in the page."""
        expression = f"({function})({json.dumps(argument)})"
        options = {"awaitPromise": True, "returnByValue": True}
        return self._send("Runtime.evaluate", expression=expression, **options)["result"]["value"]

    def _send(self, method: str, **parameters: Any) -> Any:
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while "id" not in (answer := json.loads(self._socket.recv())):
            pass
        return answer["result"]


@contextmanager
def new_tab() -> Iterator[Tab]:
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        options = [*FLAGS, f"--user-data-dir={profile}", "about:blank"]
        browser = subprocess.Popen([program, *options], stderr=subprocess.DEVNULL)
        try:
            announced = Path(profile, "DevToolsActivePort")
            port = until(lambda: announced.exists() and announced.read_text().split())[0]
            with client(f"http://127.0.0.1:{port}") as http:
                tab = http.put("/json/new").json()
            with connect(tab["webSocketDebuggerUrl"], proxy=None) as socket:
                yield Tab(socket)
        finally:
            browser.terminate()
            browser.wait()
