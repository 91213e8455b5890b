"""`milepost status`."""

from pathlib import Path

import click

from milepost.cli.printing import format_option, note_next


@click.command("status")
@click.argument("run", metavar="RUN", type=click.Path(path_type=Path))
@format_option("text", "json")
def command(run: Path, format_: str) -> None:
    """Say whether a run is running, paused or done, where its open trials are, and what it has spent."""
    import msgspec

    from milepost.harness.status import as_lines, read_status

    status = read_status(run)
    click.echo(msgspec.json.encode(status).decode() if format_ == "json" else "\n".join(as_lines(status)))
    waits = any(trial.waiting_for for trial in status.open)
    if action := "review" if waits else {"paused": "resume", "done": "score"}.get(status.state):
        note_next(action, run)
