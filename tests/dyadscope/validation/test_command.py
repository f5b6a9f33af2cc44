"""`dyadscope validate` from audio, as a user runs it."""

import shutil
import sys

import pytest

from dyadscope import demo, wiring
from processors.store.corrections import exclude
from streamer.event import to_samples
from tests.dyadscope.validation.corpora import table, write_manifest, write_session
from tests.running import run, run_here
from tests.sessions import WITHOUT_NETWORKS, write_excerpt


def test_recordings_are_analysed_once_and_real_turns_are_told_from_shuffled(tmp_path):
    recording = shutil.copy(demo.RECORDING, tmp_path / "demo.opus")
    start, people = demo.following_starts(), {"counsellor_id": "a", "client_id": "b"}
    rows = [{"path": "demo.opus", "turns": demo.TURNS, "start": start} | people]
    manifest, out = write_manifest(tmp_path / "manifest.csv", rows), tmp_path / "out"
    first = run_here("validate", manifest, "--out", out)
    assert first.stdout == f"Saved: {out / 'validation' / 'validation.html'}\n", first.stderr
    assert table(out / "validation", "corpus")[0]["roles"] == "settled"
    rows = table(out / "validation", "shuffled")
    assert [row["measure"] for row in rows] == ["ced", "smooth_l1", "dtwd", "scdc"]
    assert rows[0]["accuracy"] > 0.9

    # What `analyze` writes is enough, even once the recording has gone.
    assert "0 of 1 recordings to analyse" in run_here("analyze", manifest, "--out", out).stderr
    recording.unlink()
    assert run_here("validate", out).stdout == first.stdout
    assert table(out / "validation", "shuffled") == rows

    assert table(out / "validation", "corpus")[0]["ced_outdated"] == "False"
    exclude(out / "demo", to_samples(start + 20), to_samples(start + 25))
    run_here("validate", out, "--seed", 1)
    page = (out / "validation" / "validation.html").read_text("utf-8")
    assert "Not run. No recording could be used. There is no file at" in page
    assert "CED is left out, because a correction outdated it: 1." in page


def test_a_manifest_of_missing_recordings_gives_one_message(tmp_path):
    manifest = write_manifest(tmp_path / "manifest.csv", [{"path": "gone.wav"}])
    result = run("validate", manifest, "--out", tmp_path / "out")
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("dyadscope: No recording could be analysed.")


def report_on(folder, *names):
    """The report on sessions that stand in `folder`."""
    rows = [{"path": f"{name}.wav", "folder": name} for name in names]
    skipped = ["--skip", "artificial", "--skip", "windows"]
    run_here("validate", write_manifest(folder / "m.csv", rows), "--out", folder, *skipped)
    return (folder / "validation" / "validation.html").read_text("utf-8")


@pytest.mark.parametrize("recordings_remain", [True, False])
def test_finished_sessions_of_one_recording_count_once(tmp_path, recordings_remain):
    # With the recordings the sessions may differ, as those of two versions do.
    for name, seed in (("a", 0), ("a (1)", int(recordings_remain)), ("b", 2)):
        write_session(tmp_path / name, seed, 0.5, exchanges=20)
        if recordings_remain:
            write_excerpt(tmp_path / f"{name}.wav", 0, 12 if name == "b" else 7)
    exclude(tmp_path / "a (1)", 0, to_samples(20))
    assert "repeat another: 1." in report_on(tmp_path, "a", "a (1)", "b")
    assert [row["session"] for row in table(tmp_path / "validation", "corpus")] == ["a (1)", "b"]
    assert table(tmp_path / "validation", "corpus-left-out") == [
        {"recording": str(tmp_path / "a.wav"), "cause": f"It repeats {tmp_path / 'a (1).wav'}."}
    ]


def test_the_report_says_when_it_pools_two_versions(tmp_path, monkeypatch):
    for seed, version in enumerate(("0.3.0", "0.3.0", "0.4.0")):
        monkeypatch.setattr(wiring, "version", lambda _, version=version: version)
        write_session(tmp_path / f"s{seed}", seed, 0.5, exchanges=20)
    assert "come from dyadscope" not in report_on(tmp_path, "s0", "s1")
    assert "come from dyadscope 0.3.0 and 0.4.0" in report_on(tmp_path, "s0", "s2")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' names are always Unicode")
def test_names_in_an_old_encoding_cost_no_report(tmp_path):
    shutil.copy(write_excerpt(tmp_path / "in/a.wav", 0, 7), tmp_path / "in/caf\udce9.wav")
    (tmp_path / "in/th\udce9.mp3").touch()
    (config := tmp_path / "light.toml").write_text(WITHOUT_NETWORKS)
    run_here("validate", tmp_path / "in", "--config", config, "--out", tmp_path / "out")
    left_out = table(tmp_path / "out/validation", "corpus-left-out")
    assert [row["recording"][-7:] for row in left_out] == ["th?.mp3", "af?.wav"]
