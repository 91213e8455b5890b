"""What `run` and `resume` print."""

import shlex
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import click

from milepost.cli.printing import note, note_next
from milepost.cli.progress import Progress
from milepost.cli.run_options import interruptible
from milepost.harness.limits.run_limits import Pause
from milepost.harness.settings import Settings
from milepost.harness.watcher import Watcher
from milepost.records.record import Outcome
from milepost.records.run_folder import read_run
from milepost.records.text import printable
from milepost.reports.head_count import summary_table


def follow(out: Path, work: Callable[[Watcher], Pause | None]) -> int:
    """Gives the exit status."""
    resume = shlex.join(["milepost", "resume", str(out)])
    with (
        interruptible(f"Interrupted. Any trials that had ended are in {out}.\nNext: {resume}"),
        closing(Progress()) as progress,
    ):
        pause = work(progress)

    finished = read_run(out)
    click.echo(summary_table(finished))
    if pause and finished.unfinished:
        more = f" --max-{pause.limit} MORE" if pause.limit not in (None, "seconds") else ""
        note(f"Paused, having {progress.spend}: {pause.reason.rstrip('.')}.")
        note(f"Next: {resume}{more}")
        return 3
    if finished.unfinished:
        click.echo(f"Some trials were paused.\nNext: {resume}", err=True)
        return 3
    note_next("report", out)
    if any(record.outcome is Outcome.ERROR for record in finished.records):
        note(f"To take up the trials that ended in an error: {resume}")
        return 3
    return 0


def rehearse(settings: Settings) -> int:
    from milepost.harness.dry_run import dry_run

    with interruptible("Interrupted."):
        found = dry_run(settings, note)
    for one in found.diagnoses:
        click.echo(f"{'ok' if one.works else 'FAILED':7} {one.subject:7} {printable(one.detail)}")
    click.echo("\n" + "\n".join(map(printable, found.plan)))
    return 0 if all(one.works for one in found.diagnoses) else 1
