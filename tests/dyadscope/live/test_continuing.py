"""What a session that was cut off needs in order to go on, and what it must not lose."""

import resource
from contextlib import closing, contextmanager

import numpy as np
import pytest

from dashboard.control import Start
from dyadscope import wiring
from dyadscope.live.kept_audio import KeptAudio
from dyadscope.live.request import plan
from dyadscope.settings import Settings, change
from streamer.errors import DyadscopeError
from streamer.events import Audio
from streamer.sources.file import read_clip
from tests.dashboard.serving import store_session

NOISE = Audio(time=0, samples=np.random.default_rng(0).normal(0, 0.1, (1, 160_000)).astype("f"))


def cut_off(folder, **hearing):
    opening = wiring.describe_session(change(Settings(), hearing=hearing), title="", mode="live")
    return str(store_session(folder, opening))


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_voice_that_has_gone_since_is_learnt_again(tmp_path, demo_clip):
    folder = cut_off(tmp_path / "s", enrolment=(str(demo_clip), "Deleted"))
    planned = plan(Start(source="browser", resume=folder), Settings())
    planned.continued.close()
    assert planned.settings.hearing.enrolment == (str(demo_clip),)


def test_a_call_is_not_continued_on_the_microphone_alone(tmp_path):
    folder = cut_off(tmp_path / "s", call_voices=1)
    with pytest.raises(DyadscopeError, match=r"video call.*--device browser"):
        plan(Start(source="microphone", resume=folder), Settings())
    plan(Start(source="browser", resume=folder), Settings()).continued.close()


def test_a_full_disk_gives_a_message_and_leaves_the_sound_so_far(tmp_path):
    refused = pytest.raises(DyadscopeError, match=r"audio\.flac")
    with room_for(100_000), refused, closing(KeptAudio(tmp_path)) as kept:
        kept.write(NOISE)
    assert len(read_clip(tmp_path / "audio.flac")) > 16_000


def test_with_no_room_for_the_copy_the_kept_audio_stays_as_it_was(tmp_path):
    with closing(KeptAudio(tmp_path)) as kept:
        kept.write(NOISE)
    whole = (tmp_path / "audio.flac").read_bytes()
    with room_for(100_000), pytest.raises(DyadscopeError, match=r"audio\.flac"):
        KeptAudio(tmp_path, after=1)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"audio.flac": whole}


def test_unreadable_audio_is_put_by_and_the_session_goes_on(tmp_path):
    (tmp_path / "audio.flac").write_bytes(bytes(50_000))
    with closing(KeptAudio(tmp_path, after=32_000)) as kept:
        kept.write(NOISE)
    assert kept.unreadable.read_bytes() == bytes(50_000)
    assert len(read_clip(tmp_path / "audio.flac")) == kept.samples == 32_000 + 160_000
