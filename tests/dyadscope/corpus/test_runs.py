import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pandas as pd
import psutil
import pytest

from dyadscope import wiring
from dyadscope.corpus import analyse_entries, find_entries
from dyadscope.corpus.run import without_guessed_names
from dyadscope.corpus.tables import write_tables
from dyadscope.corpus.workers import Workers
from dyadscope.manifest import read_manifest
from dyadscope.settings import change, load_settings
from processors.entrainment.voice import profile
from processors.events import Marker, Names, TurnWords
from processors.store import corrections
from processors.store.database import SessionStore
from processors.store.events import Revision
from processors.store.library import annotate, describe
from processors.store.provenance import NAME_BOTH
from streamer.errors import DyadscopeError
from tests.running import COMMAND, run_here, until, write_wav
from tests.sessions import excerpt, read_rows, write_excerpt, write_rows

HEADER = ("path", "turns", "counsellor_id", "client_id", "alliance", "quality", "client_distress")


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """Four recordings, of which two share a stem and one has the name of the tables' folder."""
    root = tmp_path_factory.mktemp("corpus")
    rows = []
    for n, stem in enumerate(("a/talk", "b/talk", "tables", "last")):
        write_excerpt(root / f"{stem}.wav", 25 * n, 25 * n + 25)
        rows.append((f"{stem}.wav", f"{stem}.csv", "T1", f"C{n}", n + 0.5, "fine", -n))
    return write_rows(root / "manifest.csv", [HEADER, *rows])


@pytest.fixture(scope="module")
def undisturbed(manifest, config, tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    result = run_here("analyze", manifest, "--config", config, "--out", out, "--format", "parquet")
    assert "[1/4] talk (about 0:" in result.stderr
    return out


def tables(out):
    return {p.name: p.read_bytes() for p in (out / "tables").iterdir() if p.suffix != ".parquet"}


def started(*arguments, **options):
    return psutil.Popen([*map(str, arguments)], stderr=subprocess.DEVNULL, **options)


def test_the_tables_hold_every_session_and_explain_every_column(undisturbed):
    folder = undisturbed / "tables"
    sessions = pd.read_csv(folder / "sessions.csv")
    assert list(sessions.recording) == ["talk", "talk-2", "tables-2", "last"]
    assert list(sessions.alliance) == [0.5, 1.5, 2.5, 3.5]
    assert {*sessions.quality, *sessions.manifest_quality} == {"little speech", "fine"}
    assert (sessions.snr_db > 30).all()
    clients = pd.read_csv(folder / "speakers.csv").query("role == 'client'")
    assert list(zip(clients.person, clients.distress, strict=True)) == [
        (f"C{n}", -n) for n in range(4)
    ]
    for name in ("turns", "measures"):
        own = [
            row for r in sessions.recording for row in read_rows(undisturbed / r / f"{name}.csv")
        ]
        stacked = read_rows(folder / f"{name}.csv")
        assert [list(row.values())[1:] for row in stacked] == [list(row.values()) for row in own]
        assert len(pd.read_parquet(folder / f"{name}.parquet")) == len(own)
    dictionary = pd.read_csv(folder / "dictionary.csv")
    assert dictionary.meaning.notna().all()
    for name in {path.stem for path in folder.glob("*.csv")} - {"dictionary", "manifest"}:
        assert set(pd.read_csv(folder / f"{name}.csv")) == set(
            dictionary[dictionary.table == name].column
        )
    assert set(pd.read_csv(folder / "measures.csv").measure) <= set(dictionary.measure)
    directions = pd.read_csv(folder / "directions.csv")
    figures = directions.drop(columns="missing")
    assert list(directions.missing.notna()) == list(figures.isna().any(axis=1))
    following = pd.read_csv(folder / "following.csv")
    assert len(following) == 2 * 4
    assert following.exchanges.sum() == directions.query("measure == 'proximity'").exchanges.sum()
    assert "4 recordings" in (folder / "methods.md").read_text(encoding="utf-8")


def test_the_output_is_a_corpus_that_needs_no_more_work(undisturbed, settings, tmp_path):
    corpus = analyse_entries(find_entries([undisturbed]), tmp_path, settings)
    assert corpus.entries == read_manifest(undisturbed)
    assert [person.speaker for person in corpus.entries[0].people] == ["counsellor", "client"]
    assert not list(tmp_path.iterdir())


def test_killed_halfway_and_rerun_it_gives_the_same_tables(
    manifest, config, undisturbed, command, tmp_path
):
    process = started(COMMAND, "analyze", manifest, "--config", config, "--out", tmp_path)
    try:
        until(lambda: process.poll() is not None or list(tmp_path.glob(".talk-2*/*/session.db")))
    finally:
        process.kill()
        process.wait()
    assert not (tmp_path / "tables").exists()
    first = describe(tmp_path / "talk").id
    command("analyze", manifest, "--out", tmp_path)
    assert tables(tmp_path) == tables(undisturbed)
    assert {p.name for p in tmp_path.iterdir()} == {p.name for p in undisturbed.iterdir()}
    assert describe(tmp_path / "talk").id == first

    annotate(tmp_path / "talk", Marker(time=0, id="1", text="mine", author=""))
    corrections.reassign(tmp_path / "talk", 2, 1)
    assert "0 of 4 recordings to analyse" in command("analyze", manifest, "--out", tmp_path)
    assert read_rows(tmp_path / "tables/markers.csv")[0]["text"] == "mine"
    assert read_rows(tmp_path / "tables/turns.csv")[2]["speaker"] == "client"

    rows = [HEADER[:2], *((entry.path, entry.turns) for entry in read_manifest(manifest)[:2])]
    output = command(
        "analyze", write_rows(tmp_path / "two.csv", rows), "--causal", "--out", tmp_path
    )
    assert [line.split()[0] for line in output.splitlines() if "stay there" in line] == ["talk"]


def test_a_cluster_gives_the_same_tables_though_a_worker_dies(
    manifest, config, undisturbed, tmp_path
):
    distributed = pytest.importorskip("distributed")
    out = tmp_path / "out"
    with ExitStack() as stack:
        local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        cluster = stack.enter_context(
            distributed.LocalCluster(n_workers=0, processes=True, **local)
        )
        address = cluster.scheduler_address
        worker = (
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
        )
        options = ("--no-nanny", "--no-dashboard", "--nthreads", 1, "--local-directory", tmp_path)
        workers = [started(*worker, *options) for _ in range(2)]
        client = started(
            COMMAND, "analyze", manifest, "--config", config, "--out", out, "--scheduler", address
        )
        for process in (*workers, client):
            stack.callback(process.wait)
            stack.callback(lambda process=process: process.poll() is None and process.kill())

        def busy():
            assert client.poll() is None
            return [w for w in workers if any("session.db" in f.path for f in w.open_files())]

        until(busy)[0].kill()
        assert client.wait() == 0
    assert tables(out) == tables(undisturbed)
    assert {p.name for p in out.iterdir()} == {p.name for p in undisturbed.iterdir()}


def test_jobs_run_in_other_processes_and_a_failure_costs_one_task():
    pytest.importorskip("distributed")
    with Workers(jobs=2) as workers:
        results = dict(workers.run({"pid": lambda: psutil.Process().pid, "bug": lambda: 1 / 0}))
    assert results["pid"] != psutil.Process().pid
    assert not psutil.pid_exists(results["pid"])
    assert "ZeroDivisionError" in str(results["bug"])


def test_even_a_bug_costs_only_its_own_task():
    results = dict(Workers().run({"bug": lambda: 1 / 0, "next": lambda: 1}))
    assert "ZeroDivisionError" in str(results["bug"])
    assert results["next"] == 1


def test_a_scheduler_that_does_not_answer_gives_a_message():
    dask = pytest.importorskip("dask")
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with (
            pytest.raises(DyadscopeError, match="No Dask scheduler"),
            Workers(scheduler=address) as workers,
        ):
            list(workers.run({0: int}))


def test_a_bad_file_is_listed_and_speakers_stay_anonymous(command, tmp_path):
    write_excerpt(tmp_path / "in/deep/good.WAV", 0, 12)
    for name in ("bad.mp3", "._good.wav", "notes.txt"):
        (tmp_path / "in" / name).write_text("not sound")
    out = tmp_path / "in/out"
    message = command("analyze", tmp_path / "in", "--speakers", "therapist,client", "--out", out)
    assert message.startswith("dyadscope: 1 of 2 recordings failed")
    (failure,) = read_rows(out / "tables/failures.csv")
    assert failure["path"].endswith("bad.mp3")
    assert "not an audio" in failure["cause"]
    methods = (out / "tables/methods.md").read_text(encoding="utf-8")
    assert "Another 1 could not" in methods
    assert "analysed 1 recording (0.1 minutes)" in methods
    assert {row["speaker"] for row in read_rows(out / "tables/turns.csv")} <= {
        "Speaker 1",
        "Speaker 2",
    }


@pytest.mark.parametrize(("column", "told"), [("therapist_id", True), ("therapist", False)])
def test_a_run_says_when_it_takes_a_couples_therapist_to_speak(command, tmp_path, column, told):
    write_excerpt(tmp_path / "a.wav", 0, 8)
    (tmp_path / "m.csv").write_text(f"path,wife_id,husband_id,{column}\na.wav,w,h,t\n")
    said = command("analyze", tmp_path / "m.csv", "--out", tmp_path / "out")
    assert "Saved:" in said
    assert ("If the therapist does not speak" in said) == told


def test_a_corpus_never_takes_its_pair_from_the_order_of_speaking():
    chosen = {"speakers": "wife,husband,therapist", "pair": "wife,husband"}
    by_order, by_channel = (
        without_guessed_names(load_settings(channels=channels, **chosen)).hearing
        for channels in (False, True)
    )
    assert (by_order.voices, by_order.pair, by_channel.pair) == (3, None, (0, 1))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' names are always Unicode")
def test_names_in_an_old_encoding_cost_no_table(settings, tmp_path):
    write_excerpt(tmp_path / "in/caf\udce9.wav", 0, 7)
    (tmp_path / "in/th\udce9.mp3").touch()
    corpus = analyse_entries(find_entries([tmp_path / "in"]), tmp_path, settings)
    folder = write_tables(corpus, tmp_path, ["parquet"])
    assert read_rows(folder / "sessions.csv")[0]["path"].endswith("caf?.wav")
    assert read_rows(folder / "failures.csv")[0]["cause"].endswith("th?.mp3 is empty.")


def test_a_run_names_the_recordings_that_gave_less_than_a_conversation(command, tmp_path):
    whole, cut, _ = (
        write_excerpt(tmp_path / f"{name}.wav", 0, end)
        for name, end in (("whole", 7), ("cut", 12), ("lone", 3))
    )
    cut.write_bytes(cut.read_bytes()[: 2 * 16_000 * 7])
    write_wav(tmp_path / "room.wav", np.random.default_rng(0).normal(0, 0.003, 32_000))
    rows = [(f"{name}.wav", f"{name}.csv") for name in ("whole", "cut", "lone")]
    manifest = write_rows(tmp_path / "m.csv", [HEADER[:2], *rows, ("room.wav", "")])
    said = command("analyze", manifest, "--out", tmp_path / "out")
    for words in ("cut.wav: The file seems", "lone.wav: Only one voice", "room.wav: No speech"):
        assert words in said
    assert whole.name not in said
    assert "Read 4 of 4 sessions with care" in said


def test_a_run_gives_the_remedy_for_one_voice_once(command, tmp_path):
    first = write_excerpt(tmp_path / "in/a.wav", 0, 3)
    write_wav(tmp_path / "in/b.wav", excerpt(0, 3)[0] / 2)
    for source, lone in ((first, 1), (first.parent, 2)):
        said = command("analyze", source, "--out", tmp_path / "out")
        assert (said.count("Only one voice"), said.count(NAME_BOTH)) == (lone, 1)


@pytest.mark.parametrize("alone", [False, True])
def test_notes_that_a_new_session_leaves_behind_are_named(command, tmp_path, alone):
    talk, out = write_excerpt(tmp_path / "in/talk.wav", 0, 7), tmp_path / "out"

    def named(path, *options):
        said = command("analyze", path if alone else path.parent, "--out", out, *options)
        return [line.split()[0] for line in said.splitlines() if "stay there" in line]

    assert named(talk) == []
    annotate(out / "talk", Marker(time=0, id="1", text="mine", author=""))
    assert named(talk, "--causal") == ["talk"]
    assert named(write_excerpt(tmp_path / "in/other.wav", 0, 3)) == []
    renamed = talk.rename(talk.with_name("P01.wav"))
    assert named(renamed) == ["talk"]
    assert named(renamed) == []


def test_a_studys_own_manifest_keeps_its_sessions_after_an_upgrade(command, tmp_path, monkeypatch):
    out, anonymous = tmp_path / "out", {"Counsellor": "x", "Client": "y"}
    talk = write_excerpt(tmp_path / "talk.wav", 0, 20, anonymous)
    rows = [HEADER[:5], ("talk.wav", "talk.csv", "T", "C", 4)]
    with monkeypatch.context() as earlier:
        for module in (wiring.__name__, "dyadscope.corpus.session"):
            earlier.setattr(f"{module}.version", lambda _: "0.0.1")
        command("analyze", write_rows(tmp_path / "m.csv", rows), "--out", out)
    assert read_rows(out / "tables/doubtful.csv")
    assert "1 of 1 recordings to analyse" in command("analyze", out, "--out", tmp_path / "fresh")

    annotate(out / "talk", Names(time=0, names=("client", "counsellor")))
    talk.unlink()
    assert "are kept" in command("analyze", out / "tables/manifest.csv", "--out", out)
    (session,) = read_rows(out / "tables/sessions.csv")
    assert (session["recording"], session["roles"], session["alliance"]) == (
        "talk",
        "settled",
        "4.0",
    )
    assert [row["person"] for row in read_rows(out / "tables/speakers.csv")] == ["C", "T"]
    assert not read_rows(out / "tables/doubtful.csv")
    assert "dyadscope 0.0.1 we" in (out / "tables/methods.md").read_text(encoding="utf-8")


def test_a_rerun_that_finds_no_recording_leaves_the_tables(command, tmp_path):
    talk, out = write_excerpt(tmp_path / "talk.wav", 0, 7), tmp_path / "out"
    manifest = write_rows(tmp_path / "m.csv", [HEADER[:2], ("talk.wav", "talk.csv")])
    command("analyze", manifest, "--out", out)
    before = tables(out)
    talk.unlink()
    assert "were not replaced" in command("analyze", manifest, "--out", out)
    assert tables(out) == before


def test_the_folder_that_a_run_prints_points_to_its_corpus(undisturbed):
    with pytest.raises(DyadscopeError) as refusal:
        find_entries([undisturbed / "tables"])
    assert str(refusal.value).endswith(f"Name {undisturbed}.")


def test_global_axes_come_from_all_of_a_persons_sessions(manifest, settings, tmp_path):
    entries = read_manifest(manifest)[:2]
    alone = change(settings, entrainment={"window_words": 10})
    pooled = change(alone, entrainment={"global_axes": "person"})
    (own,) = analyse_entries(entries[:1], tmp_path / "own", alone).entries
    for _ in range(2):
        corpus = analyse_entries(entries, tmp_path / "pooled", pooled).entries

    words = []
    for entry in corpus:
        with SessionStore(entry.folder) as store:
            speaker = store.started.settings["session"]["names"].index("Counsellor")
            turns = [event for event in store.events(TurnWords) if event.turn.speaker == speaker]
            words.append([word for event in turns for word in event.words])
            (revision,) = store.events(Revision)
    assert revision.profiles[speaker] == profile(words)
    assert revision.profiles[1 - speaker] == ()
    before, after = (pd.read_csv(e.folder / "measures.csv") for e in (own, corpus[0]))
    differs = set(before.measure[(before.value - after.value).abs() > 1e-9])
    assert differs
    assert all("global" in measure for measure in differs)
    assert not after.stale.any()
