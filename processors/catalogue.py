"""Every measure by name: where the store, the exports and the page learn what there is."""

from processors import ced, entrainment
from processors.entrainment import PRIMARY

MEASURES = {measure.name: measure for measure in (*entrainment.MEASURES, *ced.MEASURES)}

__all__ = ["MEASURES", "PRIMARY", "distorted_in"]


def distorted_in(setting: str) -> set[str]:
    """The measures that a session's setting, "room" or "call", distorts."""
    return {name for name, m in MEASURES.items() if setting == "call" and m.distorted_by_calls}
