"""The stages from audio to turns."""

from collections.abc import Sequence
from pathlib import Path

from streamer.event import Array
from streamer.settings import HearingSettings
from streamer.stage import Stage


def stages(
    settings: HearingSettings,
    given: Sequence[tuple[float, float, int]] | None = None,
    *,
    clips: Sequence[Array] = (),
    heard: Sequence[Array] = (),
) -> list[Stage]:
    """`given` spans of (start in seconds, end in seconds, speaker) replace diarization.

    `clips` of each speaker's voice, in order, enrol those that the settings do not. What was
    `heard` of each before a restart goes before their clip.
    """
    from streamer.given import GivenLabels
    from streamer.turns import TurnBuilder

    if given is not None:
        return [GivenLabels(given), TurnBuilder(settings)]

    from streamer import profiles, voiceprints
    from streamer.diarizer import Diarizer
    from streamer.listener import Listener

    enrolled = {n: profiles.enrolled(name, settings) for n, name in enumerate(settings.enrolment)}
    for speaker, clip in enumerate([*heard, *clips[len(heard) :]]):
        if speaker not in enrolled and (found := voiceprints.find(clip, settings)) is not None:
            enrolled[speaker] = found
    if not heard:  # a session under way goes on, even if one voice was taken for two
        voiceprints.require_different(enrolled, settings)
    return [Listener(settings), Diarizer(settings, enrolled), TurnBuilder(settings)]


def model_files(settings: HearingSettings) -> dict[str, Path]:
    """The files of the models that these settings use, downloaded if need be."""
    from streamer import encoders, segmentation

    return {
        "segmentation": segmentation.model_file(settings.segmentation),
        **({} if settings.channels else encoders.model_files(settings.encoder)),
    }
