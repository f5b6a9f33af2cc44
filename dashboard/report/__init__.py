"""report.html: one session on a printable page that needs no other file and runs no script."""

import base64
import hashlib
import itertools
from datetime import datetime
from pathlib import Path
from typing import Any

import jinja2

from dashboard.report import figures
from processors.catalogue import MEASURES, PRIMARY
from processors.events import OUTDATED, AffectModel, Details, Notice
from processors.store.database import SessionStore
from processors.store.export import summary_of
from processors.store.provenance import too_few_voices
from processors.store.tables import current_markers
from streamer.event import to_seconds
from streamer.events import Health

HERE = Path(__file__).parent
STYLE = (HERE / "report.css").read_text(encoding="utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; base-uri 'none'"

PLOTTED_FAMILIES = ("pca", "ced")
CORRELATIONS = ("synchrony", "convergence")
"""Over a whole session, these families give a correlation instead of a mean z."""
PLOTTED_VOICE = ("pitch_vs_baseline", "loudness_vs_baseline")


def render_report(folder: Path) -> str:
    with SessionStore(folder) as store, store.snapshot():
        summary = summary_of(store)
        courses = figures.Courses(store, summary["seconds"])
        firsts = [
            next((name for name, measure in MEASURES.items() if measure.family == family), PRIMARY)
            for family in PLOTTED_FAMILIES
        ]
        leading = [MEASURES[name] for name in dict.fromkeys([PRIMARY, *firsts])]
        likeness = [m for m in MEASURES.values() if m.closer and m.family != "self"]
        return _TEMPLATES.get_template("report.html").render(
            summary,
            style=STYLE,
            policy=POLICY,
            outdated=OUTDATED,
            too_few_voices=too_few_voices(store),
            started=datetime.fromisoformat(summary["provenance"]["started"]),
            details=store.latest(Details),
            affect_model=store.latest(AffectModel),
            markers=current_markers(store),
            faults=[event for event in store.events(Health) if event.active],
            notices=store.events(Notice),
            with_z=[m for m in likeness if m.family not in CORRELATIONS],
            correlations=[m for m in likeness if m.family in CORRELATIONS],
            leading=leading,
            voice=[MEASURES[name] for name in PLOTTED_VOICE],
            courses=courses,
            pairs_of_ids=list(itertools.combinations(range(len(summary["names"])), 2)),
        )


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def _interval(estimate: dict[str, Any] | None) -> str:
    if not estimate:
        return "not enough speech"
    text = f"{estimate['mean']:+.2f}"
    if estimate["low"] is None:
        text += " (too short to test)"
    else:
        text += f" ({estimate['low']:+.2f} to {estimate['high']:+.2f})"
    return text.replace("-", "−")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters |= {"clock": _clock, "interval": _interval, "seconds": to_seconds}
