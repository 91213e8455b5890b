"""`--to datasets`: a folder that Hugging Face's `load_dataset` opens, and that can be uploaded as it is."""

from collections.abc import Iterator
from pathlib import Path

import datasets
import pandas as pd

from milepost.reports import summary
from milepost.reports.answer import answer
from milepost.reports.data import to_frame
from milepost.reports.document import Block, Bullets, Heading, Table, to_markdown
from milepost.scorers.overview import Overview, overview
from milepost.scorers.pool import Pool
from milepost.scorers.trials import trial_frame

_PARTS = {
    "trials": "One agent's one attempt at one task, with its outcome, help, tokens and cost.",
    "milestones": "One milestone of one trial: how it ended, in how many rounds, and with what help.",
    "scores": "One metric of one agent, with its 95% interval, or the reason that it has none.",
}
_READING = (
    "A null means that it was not recorded, never zero.",
    "A trial whose outcome is error or unfinished is missing data: it has neither passed nor failed.",
    "passed is accepted with no repair by a person; first_pass, with no hint either; first_try, with no rejection.",
    "A rate is taken for each task and then averaged over tasks, so it may differ from the mean of a column.",
)


def write_dataset(pool: Pool, folder: Path, *, public: bool) -> str:
    seen = overview(pool)
    frames = {"trials": trial_frame(pool.table), "milestones": _milestones(pool), "scores": to_frame(seen.agents)}
    frames = {name: frame for name, frame in frames.items() if len(frame)}
    datasets.disable_progress_bars()
    for name, frame in frames.items():
        datasets.Dataset.from_pandas(frame, preserve_index=False).to_parquet(folder / f"{name}.parquet")
    configs = [
        f"- config_name: {name}\n  data_files: {name}.parquet\n" + "  default: true\n" * (name == "trials")
        for name in frames
    ]
    front = f"---\npretty_name: Milepost results\ntags:\n- agents\n- benchmark\nconfigs:\n{''.join(configs)}---\n\n"
    sizes = {name: len(frame) for name, frame in frames.items()}
    (folder / "README.md").write_text(front + to_markdown(_card(seen, sizes, public=public)), "utf-8")
    return f"Wrote a dataset of {len(pool.table):,} trials. Add a license to its card before you upload it."


def _milestones(pool: Pool) -> pd.DataFrame:
    rows = [
        (name, record.trial_id, at, it.id, it.status.value, len(it.rounds), it.interventions.hints)
        for name, run in pool.named_runs.items()
        for record in run.records
        for at, it in enumerate(record.milestones or (), 1)
    ]
    columns = ["run", "trial_id", "position", "milestone", "status", "rounds", "hints"]
    return pd.DataFrame(rows, columns=columns).astype({"hints": "Int64"})


def _card(seen: Overview, sizes: dict[str, int], *, public: bool) -> Iterator[Block]:
    yield Heading("Milepost results", 1)
    yield from summary.opening(seen, answer(seen))
    yield Heading("Contents")
    yield Table(("Config", "Rows", "A row is"), [(name, f"{size:,}", _PARTS[name]) for name, size in sizes.items()])
    private = "Task ids may hold private seeds, and reasons may quote hidden checks. --public leaves them out."
    yield Bullets([*_READING, "Seeds, hidden checks and local paths are withheld." if public else private])
    yield Heading("Where it comes from")
    for name, run in seen.pool.named_runs.items():
        plan = run.plan
        suites = (f"suite {it.name} {it.digest[:19]} ({it.standing.replace('_', ' ')})" for it in plan.suites)
        settings = (f"{word} {it}" for word, it in (("sandbox", plan.sandbox), ("supervisor", plan.supervisor)) if it)
        made = "run" if plan.source == "milepost" else f"imported from {plan.source}"
        facts = [f"{made} by Milepost {plan.versions.get('milepost', '')}", *suites, *settings]
        yield f"{name}: {', '.join(facts)}." + " Its rates are placeholders." * bool(plan.rates_are_defaults)
    yield from summary.notes(seen)
