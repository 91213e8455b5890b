"""`milepost audit`."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from milepost.cli.printing import format_option, note, print_json
from milepost.records.text import printable

MAX_SHOWN = 50


@click.command("audit")
@click.argument("run", metavar="RUN", type=click.Path(path_type=Path))
@click.option("--digest", "published", metavar="DIGEST", help="The digest that was published, which it must match.")
@format_option("text", "json")
def command(run: Path, published: str | None, format_: str) -> None:
    """Check that a run is as it was written, and print its digest.

    Exits 1 if anything was edited, dropped, reordered or cut off.
    """
    from milepost.records.audit import audit

    found = audit(run, published)
    if format_ == "json":
        print_json(asdict(found))
    elif found.findings:
        for finding in found.findings[:MAX_SHOWN]:
            click.echo(printable(f"{finding.where}: {finding.problem}"))
        more = f" The first {MAX_SHOWN} are shown." * (len(found.findings) > MAX_SHOWN)
        note(f"The run is not as it was written. Findings: {len(found.findings)}.{more}")
    else:
        click.echo(found.digest)
        note(f"Nothing is amiss. Sealed trials: {found.sealed:,}. Events: {found.events:,}.")
        if found.unsealed:
            note(f"Unfinished or imported trials, which have no seal: {found.unsealed:,}.")
    sys.exit(1 if found.findings else 0)
