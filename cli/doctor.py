"""`milepost doctor`."""

import sys

import click

from milepost.cli.printing import note
from milepost.records.text import printable


@click.command("doctor")
def command() -> None:
    """Say what is missing on this machine, and how to get it.

    Exits 1 if no sandbox with isolation works.
    """
    from milepost.harness.doctor import examine_providers, examine_sandboxes

    sandboxes = list(examine_sandboxes(note))
    for found in (*sandboxes, *examine_providers()):
        click.echo(f"{'ok' if found.works else 'missing':8} {found.subject:11} {printable(found.detail)}")
    if not any(found.works and found.subject != "process" for found in sandboxes):
        click.echo("\nNo sandbox with isolation works, so only scripted agents run unless you pass --sandbox process.")
        sys.exit(1)
    click.echo("\nNext: milepost run smoke --workload low --agent reference --out runs/set-up")
