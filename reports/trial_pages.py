"""A page for each trial's timeline, and the few that the report's own page also holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup

from milepost.records.timeline import timeline
from milepost.reports.page import fill
from milepost.scorers.pool import Pool

FOLDER = "report-pages"
_EMBEDDED_TRIALS = 50
_EMBEDDED_BYTES = 4_000_000


@dataclass
class TrialPages:
    """By the table's rows."""

    files: dict[int, str] = field(default_factory=dict)
    embedded: dict[int, Markup] = field(default_factory=dict)
    left_out: int = 0


def write_trial_pages(pool: Pool, order: Sequence[int], folder: Path, most: int, *, public: bool) -> TrialPages:
    """A trial that is only a row of figures needs no page."""
    for stale in (folder / FOLDER).glob("trial-*.html"):
        stale.unlink()
    runs = pool.named_runs
    records = {(name, it.trial_id): it for name, run in runs.items() for it in run.records if it.milestones is not None}
    names = list(zip(pool.table["run"].tolist(), pool.table["trial"].tolist(), strict=True))
    rows = [row for row in order if names[row] in records]
    pages, room = TrialPages(left_out=len(rows[most:])), _EMBEDDED_BYTES
    for row in rows[:most]:
        run, trial = names[row]
        told = timeline(records[run, trial], None if public else runs[run].folder_of(trial))
        body = Markup(fill("timeline", timeline=told, run=run * (len(runs) > 1), public=public))
        pages.files[row] = f"{FOLDER}/trial-{row}.html"
        (folder / FOLDER).mkdir(exist_ok=True)
        (folder / pages.files[row]).write_text(fill("trial", record=told.record, body=body), "utf-8")
        if len(pages.embedded) < _EMBEDDED_TRIALS and len(body) <= room:
            pages.embedded[row] = body
            room -= len(body)
    return pages
