"""Doing what a page of the manual says, as its reader would.

A block whose fence gives a file's name is saved under it. Shell and Python blocks then run in
order. Settings and manifests with no name are used last, once what they refer to has been made.
"""

import ssl
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import httpx

import dyadscope
from tests.docs import inputs
from tests.docs.manual import blocks
from tests.running import Running, run_here
from tests.sessions import excerpt

SERVING = ("serve", "demo", "live", "replay")
THIS_COMPUTER = {"clinic-3.example.org": "localhost"}


class Followed(NamedTuple):
    folder: Path
    variables: dict
    """Those that its Python left."""
    printed: list[str]
    """By each command."""


def too_long(words):
    """Whether a command is one of those that the tests check but cannot run."""
    installs = words[0] in ("make", "pip", "uv")
    measures = words[:2] == ["python", "-m"] and words[2].startswith("benchmarks")
    needs_the_real_recordings = any(word.startswith("../shared/data") for word in words)
    return installs or measures or needs_the_real_recordings


def follow(page, folder):
    found, result = blocks(page), Followed(folder, {}, [])
    saved = [block for block in found if block.filename]
    examples = [block for block in found if not block.filename and block.language != "text"]
    commands = [words for block in examples for words in block.commands if not too_long(words)]
    code = "\n".join([*map(" ".join, commands), *(b.code for b in found if b.language != "sh")])
    with chdir(folder):
        for block in saved:
            assert block.filename in code, f"no example uses {block.filename}"
            Path(block.filename).write_text(block.code, encoding="utf-8")
        inputs.provide(code)
        for block in sorted(examples, key=lambda block: block.language in ("toml", "csv")):
            _run(block, result)
    return result


def _run(block, result):
    match block.language:
        case "sh":
            result.printed.extend(_command(w) for w in block.commands if not too_long(w))
        case "python":
            exec(block.code, result.variables)
        case "toml":
            Path("example.toml").write_text(block.code, encoding="utf-8")
            stream = dyadscope.Stream(dyadscope.SAMPLE_RATE, config="example.toml")
            events = stream.feed(excerpt(*inputs.TWO_TURNS)[0]) + stream.finish()
            assert any(isinstance(event, dyadscope.Readings) for event in events)
        case "csv":
            Path("example.csv").write_text(block.code, encoding="utf-8")
            result.printed.append(_command(["dyadscope", "analyze", "example.csv", "--out", "out"]))
        case other:
            raise AssertionError(f"nothing runs a block of {other}")


def _command(words):
    program, *arguments = (THIS_COMPUTER.get(word, word) for word in words)
    assert program in ("dyadscope", ".venv/bin/dyadscope"), f"nothing runs {program}"
    if not arguments or arguments[0] in SERVING:
        return _serve(arguments)
    return run_here(*arguments).output


def _serve(arguments):
    """Let it end if it will. Otherwise open the page, then press Ctrl-C."""
    with Running(*arguments, env={"BROWSER": "echo"}, browser=True) as server:
        if "--exit" in arguments:
            assert server.wait() == 0, server.output
        else:
            secure = "--certificate" in arguments
            assert server.url.startswith("https://") == secure
            trust = ssl.create_default_context(cafile="cert.pem" if secure else None)
            page = httpx.get(server.url, verify=trust, trust_env=False, timeout=None)
            assert page.status_code == 200
            assert ("Secure" in page.headers["set-cookie"]) == secure
            assert server.interrupt() == 0, server.output
    return server.output
