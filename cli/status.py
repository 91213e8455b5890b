"""`milepost status`."""

import shlex
from pathlib import Path

import click

from milepost.records.text import printable


@click.command("status")
@click.argument("run", metavar="RUN", type=click.Path(path_type=Path))
@click.option("--format", "form", default="text", type=click.Choice(["text", "json"], False))
def command(run: Path, form: str) -> None:
    """Say whether a run is running, paused or done, where its open trials are, and what it has spent."""
    import msgspec

    from milepost.harness.status import as_lines, read_status

    status = read_status(run)
    click.echo(msgspec.json.encode(status).decode() if form == "json" else "\n".join(as_lines(status)))
    waits = any(trial.waiting_for for trial in status.open)
    if action := "review" if waits else {"paused": "resume", "done": "score"}.get(status.state):
        click.echo(printable(f"Next: {shlex.join(['milepost', action, str(run)])}"), err=True)
