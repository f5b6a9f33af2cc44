"""Refusing too much input takes no memory to speak of, and stops nothing."""

import httpx
import pytest

from tests.dyadscope.live import past_limits
from tests.running import write_hollow_wav


@pytest.mark.parametrize("command", [["replay", "--no-browser"], ["analyze"]])
@pytest.mark.parametrize("unit", past_limits.FILES)
def test_a_file_past_a_limit(tmp_path, command, unit):
    path = write_hollow_wav(tmp_path / "talk.wav", **past_limits.FILES[unit])
    (line,) = past_limits.give_file(command, path).splitlines()
    assert unit in line and "talk.wav" in line


def test_the_server_refuses_each_excess_and_goes_on(tmp_path):
    with past_limits.capped_server(tmp_path) as app:
        url, server = app.url, app.child("server")
        for route in past_limits.BODIES:
            assert "limit of" in past_limits.send_body(url, route)
        assert "too big" in past_limits.send_message(url)
        assert "Too many pages" in past_limits.open_pages(url)
        assert httpx.get(url, trust_env=False, follow_redirects=True).is_success
        assert app.child("server") == server
