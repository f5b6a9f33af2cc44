from pathlib import Path

import numpy as np
import pytest

from benchmarks.affect.couples import simulated_readings, write_corpus
from dyadscope import wiring
from dyadscope.manifest import Entry, Person, read_manifest
from dyadscope.settings import Settings, change
from dyadscope.training.affect.rated import ENTRAINMENT, deal_couples, rated_speakers, top_fifths
from dyadscope.validation.affect import COMBINED
from processors import affect
from processors.events import Affect, Reading, Readings
from streamer.errors import DyadscopeError
from streamer.stage import Chain
from tests.running import run_here


def entries(role, positive, negative):
    return [
        Entry(
            path=Path(f"{role}{number}"),
            people=(Person(role=role, scores={"positive": up, "negative": down}),),
        )
        for number, (up, down) in enumerate(zip(positive, negative, strict=True))
    ]


def classes(entries):
    return {entry.path.name: label for entry, _, label in top_fifths(entries)}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    root = tmp_path_factory.mktemp("couples")
    return write_corpus(root, therapists=6, each=4, effect=0.6, turns=20)


@pytest.fixture(scope="module")
def trained(manifest):
    out = manifest.parent / "model"
    run_here("train", "affect", manifest, "--out", out)
    assert "Held-out couples" in (out / "CARD.md").read_text(encoding="utf-8")
    return change(Settings(), affect={"model": str(out)})


def test_each_role_has_its_own_top_fifths():
    wives = entries("wife", range(10), range(10, 0, -1))
    husbands = entries("husband", range(100, 105), range(5, 0, -1))
    assert classes(wives + husbands) == {
        **dict.fromkeys(("wife8", "wife9", "husband4"), "positive"),
        **dict.fromkeys(("wife0", "wife1", "husband0"), "negative"),
    }


def test_someone_high_on_both_ratings_is_in_neither_class():
    assert classes(entries("a", range(10), [9, *[0] * 8, 8])) == {
        "a0": "negative",
        "a8": "positive",
    }


def test_ratings_that_are_all_alike_single_out_nobody():
    assert classes(entries("a", [5] * 10, [3] * 10)) == {}


def test_a_person_in_two_dyads_stays_in_one_fold(manifest, tmp_path):
    speakers = rated_speakers(read_manifest(manifest))
    first, last = (speaker.session[:-2] for speaker in (speakers[0], speakers[-1]))
    text = manifest.read_text(encoding="utf-8").replace(f"{last}-wife", f"{first}-wife")
    (remarried := manifest.with_name("remarried.csv")).write_text(text, encoding="utf-8")
    linked = rated_speakers(read_manifest(remarried))
    assert len({s.couple for s in linked}) <= len({s.couple for s in speakers}) - 1
    folds = deal_couples(linked, 5, seed=0)
    assert len(set(zip(folds, (s.couple for s in linked), strict=True))) == len(
        {s.couple for s in linked}
    )
    for label in ("positive", "negative"):
        assert {fold for fold, s in zip(folds, linked, strict=True) if s.label == label} == set(
            range(5)
        )


def test_the_trained_model_runs_live_on_entrainment_and_needs_no_encoder(trained):
    assert affect.needs(trained.affect) == {}
    generator, close = np.random.default_rng(9), np.isin(COMBINED, ENTRAINMENT)
    early = Readings(
        time=0, turn=0, speaker=0, partner=1, readings=[Reading(measure=m) for m in ENTRAINMENT]
    )
    other = Readings(time=0, turn=0, speaker=0, partner=1, readings=[Reading(measure="ced")])
    for sign, label in ((1, "positive"), (-1, "negative")):
        readings = [early, other, *simulated_readings(sign * close, 30, generator)]
        announced, *events = Chain(affect.stages(trained.affect, trained.entrainment)).run(readings)
        assert announced.classes == ("positive", "negative")
        assert len(events) == 31
        assert isinstance(events[0], Affect)
        assert events[0].missing == "not enough speech yet"
        assert events[-1].probabilities[label] > 0.8


def test_the_trained_model_refuses_windows_of_another_size(trained):
    with pytest.raises(DyadscopeError, match=r"entrainment\.window_words = 50"):
        wiring.PIPELINE["neural"](
            change(trained, entrainment={"window_words": 35}, ced={"enabled": False}),
            wiring.NOTHING_GIVEN,
        )
