"""`dyadscope validate` from audio, as a user runs it."""

import shutil

from dyadscope import demo
from processors.store.corrections import exclude
from streamer.event import to_samples
from tests.dyadscope.validation.corpora import table, write_manifest
from tests.running import run, run_here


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
