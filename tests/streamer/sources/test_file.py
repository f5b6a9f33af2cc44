import socket
import tracemalloc

import av
import numpy as np
import pytest
from scipy.io import wavfile

from streamer.errors import DyadscopeError
from streamer.sources.file import Recording, read_clip
from tests.running import write_hollow_wav, write_wav


def tone(rate, seconds=2.0, hertz=440):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)


def encode(path, codec, samples, rate):
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize("rate", [8_000, 16_000, 22_050, 44_100, 96_000])
def test_any_rate_gives_the_same_wave_on_an_unbroken_clock(tmp_path, rate):
    chunks = list(Recording(write_wav(tmp_path / "a.wav", tone(rate), rate)))
    lengths = [chunk.samples.shape[1] for chunk in chunks]
    assert [chunk.time for chunk in chunks] == list(np.cumsum(lengths))
    samples = np.concatenate([chunk.samples[0] for chunk in chunks])
    assert len(samples) == 32_000
    np.testing.assert_allclose(samples[400:-400], tone(16_000)[400:-400], atol=1e-3)


@pytest.mark.parametrize("right", [1, -1, 0])
def test_a_twin_inverted_or_dead_channel_mixes_down_to_the_sound(tmp_path, right):
    wave = tone(16_000)
    mixed = read_clip(write_wav(tmp_path / "a.wav", np.stack([wave, right * wave])))
    assert np.corrcoef(mixed, wave)[0, 1] > 0.999


def test_channels_stay_apart_when_asked(tmp_path):
    waves = np.stack([tone(16_000), tone(16_000, hertz=200)])
    recording = Recording(write_wav(tmp_path / "a.wav", waves), mono=False)
    np.testing.assert_allclose(np.hstack([a.samples for a in recording]), waves, atol=1e-3)


@pytest.mark.parametrize("name", ["http:x.wav", "50%d off.wav", "séance 'one' #2.WAV", "no-suffix"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / name, tone(16_000))
    assert len(read_clip((tmp_path / name).relative_to(tmp_path))) == 32_000


def test_a_folder_is_called_one(tmp_path):
    with pytest.raises(DyadscopeError, match="is a folder"):
        Recording(tmp_path)


def test_tags_in_an_old_encoding_do_not_matter(tmp_path):
    path = write_wav(tmp_path / "a.wav", tone(16_000))
    tags = b"LIST\x12\0\0\0INFOINAM\x06\0\0\0caf\xe9\0\0"
    wave = path.read_bytes()
    path.write_bytes(wave[:36] + tags + wave[36:])
    assert len(read_clip(path)) == 32_000


def test_values_that_are_not_numbers_become_silence(tmp_path):
    wave = tone(16_000).astype(np.float32)
    wave[[100, 200]] = np.nan, np.inf
    wavfile.write(tmp_path / "a.wav", 16_000, wave)
    assert np.abs(read_clip(tmp_path / "a.wav")).max() < 0.31


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mp3", "mp3"), ("a.mka", "flac")],
)
def test_a_truncated_file_gives_what_it_holds_and_says_so(tmp_path, name, codec):
    noise = np.random.default_rng(0).normal(0, 0.1, 30 * 16_000)
    path = encode(tmp_path / name, codec, noise, 16_000)
    whole = Recording(path)
    assert list(whole)[-1].time == pytest.approx(30 * 16_000, abs=2_000)
    assert whole.damage is None

    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    half = Recording(path)
    assert list(half)[-1].time == pytest.approx(15 * 16_000, rel=0.1)
    assert "cut short" in half.damage


def test_damage_in_the_middle_shifts_nothing_after_it(tmp_path):
    path = encode(tmp_path / "a.m4a", "aac", tone(16_000, seconds=20), 16_000)
    whole, content = read_clip(path), bytearray(path.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 8_000] = bytes(8_000)
    path.write_bytes(content)
    recording = Recording(path)
    samples = np.concatenate([audio.samples[0] for audio in recording])
    assert "damaged" in recording.damage
    assert len(samples) == len(whole)
    np.testing.assert_allclose(samples[-16_000:], whole[-16_000:], atol=0.02)


def test_a_long_file_is_never_held_whole(tmp_path):
    path = write_wav(tmp_path / "a.wav", np.tile(tone(16_000), 150))
    tracemalloc.start()
    try:
        assert max(audio.time for audio in Recording(path)) == 300 * 16_000
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 10


def test_a_playlist_cannot_make_a_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        (tmp_path / "a.m3u8").write_text(playlist)
        with pytest.raises(DyadscopeError):
            Recording(tmp_path / "a.m3u8")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("channels", "rate", "size", "message"),
    [(1, 8_000, 25 * 3600 * 8_000, "24 hours"), (40, 8_000, 8_000, "channels"), (1, 10, 99, "Hz")],
)
def test_a_file_past_a_limit_is_refused_before_it_is_decoded(
    tmp_path, channels, rate, size, message
):
    write_hollow_wav(tmp_path / "a.wav", rate=rate, channels=channels, frames=size // channels)
    with pytest.raises(DyadscopeError, match=message):
        Recording(tmp_path / "a.wav")
