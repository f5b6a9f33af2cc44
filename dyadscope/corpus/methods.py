"""A paragraph for a paper's methods section, from what a corpus's sessions record."""

from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any

import msgspec

from dyadscope.corpus import alignment
from dyadscope.corpus.overview import Session

LIBRARIES = ("praat-parselmouth", "numpy", "scipy", "onnxruntime", "torch", "av")
AXES = {False: "the session itself", True: "all sessions of each speaker who had several"}
PLACES = {"room": "in a room", "call": "on a call"}


def methods_paragraph(sessions: Sequence[Session], failures: int) -> str:
    if not sessions:
        return ""
    provenance = sessions[0].summary["provenance"]
    summaries = [session.summary for session in sessions]
    settings = provenance["settings"]
    windows = settings["entrainment"]
    minutes = sum(summary["seconds"] for summary in summaries) / 60
    length = f"{minutes:.1f} minutes" if minutes < 60 else f"{minutes / 60:.1f} hours"
    corrected = sum(bool(summary["provenance"]["corrections"]) for summary in summaries)
    units = (_source_of_words(session) for session in sessions if session.summary["word_unit"])
    people = [person for session in sessions for person in session.entry.people]
    cut = sum(any((s.entry.start, s.entry.end, s.entry.exclude)) for s in sessions)
    affect = next(filter(None, (s["provenance"]["affect_model"] for s in summaries)), None)
    versions = _counted(summary["provenance"]["version"] for summary in summaries)
    sentences: list[Any] = [
        f"With dyadscope {versions} we analysed {len(sessions)} "
        f"recording{'s' * (len(sessions) > 1)} ({length}), "
        f"made {_counted(PLACES[s['setting']] for s in summaries)}.",
        failures and f"Another {failures} could not be analysed.",
        cut and f"Of {cut}, only a chosen part was used.",
        f"Speakers were told apart by {_counted(map(_source_of_turns, sessions))}.",
        people
        and f"Of {len(people)} roles, {sum(p.speaker is not None for p in people)} were assigned "
        "from evidence, never from speaking order; any other speaker stayed anonymous.",
        "Pitch, intensity, syllable rate and MFCCs gave 35 features (Lee et al., 2014) for each of "
        f"the {_counted(units) or 'words'}, and these were z-normalised per speaker over "
        f"{'their speech so far' if provenance['causal'] else 'the whole session'}.",
        "The PCA entrainment measures of Lee et al. compared "
        + ("whole turns merged to at least " if windows["whole_turns"] else "windows of ")
        + f"{windows['window_words']} words, with global axes from "
        + f"{_counted(AXES[s['provenance']['pooled_axes']] for s in summaries)}.",
        "Proximity, synchrony and convergence of pitch, intensity and rate (Levitan and "
        "Hirschberg, 2011) were taken on adjacent turns.",
        settings["ced"]["enabled"]
        and "The contextual entrainment distance (Lahiri et al., 2023) was taken both ways.",
        "Each entrainment value was set against the same measure at the partner's other moments "
        "in that session, as a z that is positive when the voices are closer than at those.",
        affect
        and f"Affect was estimated by the model “{affect['name']}”, trained on "
        f"{affect['trained_on'].rstrip('.')}.",
        f"In all, {sum(bool(s['quality']['problems']) for s in summaries)} had low quality "
        f"and {corrected} {'was' if corrected == 1 else 'were'} corrected by hand; "
        "none was left out of the tables.",
        "Every random draw is seeded from turn ids, so there is no seed to choose.",
    ]
    details = {
        "libraries": {name: version(name) for name in LIBRARIES},
        "models": dict(pair for s in summaries for pair in s["provenance"]["models"].items()),
        "settings": settings,
    }
    return (
        f"# Methods\n\n{' '.join(filter(None, sentences))}\n\n"
        f"## Versions, model hashes and settings\n\nThose of {sessions[0].folder.name}. "
        "Each session's own are in its summary.json.\n\n"
        f"```json\n{msgspec.json.format(msgspec.json.encode(details)).decode()}\n```\n"
    )


def _source_of_turns(session: Session) -> str:
    hearing = session.summary["provenance"]["settings"]["hearing"]
    if session.entry.turns or session.entry.transcript:
        return "annotation" if session.entry.turns else "forced alignment of a transcript"
    if hearing["channels"]:
        return "channel"
    return f"diarization with {hearing['segmentation']} and the {hearing['encoder']} voice encoder"


def _source_of_words(session: Session) -> str:
    if session.summary["word_unit"] == "acoustic":
        return "acoustic units cut around syllable nuclei"
    if session.summary["word_unit"] == "recognised":
        model = session.summary["provenance"]["settings"]["words"]["recogniser"]
        return f"words timed by speech recognition with {model}"
    if session.entry.transcript:
        return f"words timed by forced alignment with {alignment.NAME}"
    return "words timed by annotation"


def _counted(kinds: Iterable[str]) -> str:
    """The one kind, or each with its number of sessions."""
    counts = Counter(kinds)
    if len(counts) == 1:
        return next(iter(counts))
    return " or ".join(f"{kind} (n = {count})" for kind, count in counts.items())
