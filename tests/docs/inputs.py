"""Small stand-ins for the files that the manual's examples expect a reader to have."""

import re
import subprocess
from pathlib import Path

from benchmarks.affect.couples import write_corpus
from dyadscope import demo
from dyadscope.annotations.read import read_turns
from tests.running import write_wav
from tests.sessions import excerpt, write_excerpt, write_rows

RECORDING = re.compile(r"[\w/-]+\.(?:wav|mp3|m4a)\b")
TWO_TURNS = 0, read_turns(demo.TURNS)[1].end
TWO_LINES = demo.SCRIPT.read_text(encoding="utf-8").splitlines()[:2]
LONGER = {"talk": 25, "01-post": 19}
"""Seconds. A manifest's recordings must differ, or they count as one."""


def provide(code):
    """Write, to the working folder, each input that `code` names and that is not there yet."""
    for name, write in SPECIAL.items():
        if re.search(rf"(?<![\w/-]){re.escape(name)}(?![\w.-])", code) and not Path(name).exists():
            Path(name).parent.mkdir(exist_ok=True)
            write(Path(name))
    for path in map(Path, RECORDING.findall(code)):
        if not path.exists():
            write_excerpt(path, 0, LONGER.get(path.stem, 15))


def _folder(path):
    write_excerpt(path / "first.wav", 0, 12)
    write_excerpt(path / "second.wav", 15, 30)


def _one_voice(path):
    write_wav(path, excerpt(0, 3)[0])


def _enough_for_ced(path):
    """Forty exchanges, in recordings of which one can be set aside."""
    recordings = [write_excerpt(Path(f"{n}.wav"), 33 * n, 33 * n + 36) for n in range(4)]
    write_rows(path, [("path", "turns"), *((r, r.with_suffix(".csv")) for r in recordings)])


def _rated_couples(path):
    """Already analysed, since the sound of two dozen couples would take minutes."""
    write_corpus(path.parent, therapists=6, each=4, effect=0.6, turns=20).rename(path)


def _certificate(path):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem"
    names = ("-addext", "subjectAltName=DNS:localhost")
    subprocess.run([*request.split(), *names, "-out", path], check=True, capture_output=True)


SPECIAL = {
    "recordings": _folder,
    "interviews": _folder,
    "short.wav": lambda path: write_excerpt(path, *TWO_TURNS),
    "short.txt": lambda path: path.write_text("\n".join(TWO_LINES), encoding="utf-8"),
    "clips/t1.wav": _one_voice,
    "therapist.wav": _one_voice,
    "manifest.csv": _enough_for_ced,
    "couples.csv": _rated_couples,
    "cert.pem": _certificate,
}
"""Any other recording is the opening of the bundled dialogue."""
