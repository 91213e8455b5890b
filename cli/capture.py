"""`milepost task capture`"""

import sys
from pathlib import Path
from typing import Any

import click

from milepost.cli import run_options
from milepost.cli.printing import note
from milepost.cli.sanitize import PLACE, cleaning_options, take_cleaning
from milepost.cli.validating import validate_and_exit
from milepost.records.errors import InputError


@click.command("capture")
@click.argument("repository", metavar="REPO", type=PLACE)
@click.option("--from", "start", metavar="REV", required=True, help="What the agent starts with.")
@click.option("--to", "end", metavar="REV", default="HEAD", show_default=True, help="The last commit.")
@click.option("--test", metavar="CMD", required=True, help="Runs pytest, or anything that writes JUnit XML.")
@click.option("--out", metavar="DIR", required=True, type=PLACE, help="The task's folder.")
@click.option("--setup", metavar="CMD", help="Installs dependencies into the image, with the network.")
@click.option("--package", "packages", metavar="NAME", multiple=True, help="A Debian package to add. Repeatable.")
@click.option("--dockerfile", metavar="FILE", type=PLACE, help="Build the image from this.")
@click.option("--test-path", "test_paths", metavar="PATTERN", multiple=True, help="Which files are tests. Repeatable.")
@click.option("--tags", is_flag=True, help="Go from tag to tag, and not from commit to commit.")
@click.option(
    "--repeats", default=3, show_default=True, metavar="N", type=click.IntRange(2, 100), help="To find flakes."
)
@click.option("--seconds", default=600, show_default=True, type=run_options.Positive(), help="For one run of CMD.")
@click.option("--draft-with", "model", metavar="PROVIDER/MODEL", help="Have this model draft the instructions.")
@click.option("--no-sanitize", is_flag=True, help="Leave secrets and people's details in.")
@cleaning_options
@click.option("--no-validate", is_flag=True, help="Don't test the task.")
@click.option("--sandbox", default="auto", show_default=True, type=click.Choice(run_options.SANDBOXES[:-1], False))
@run_options.jobs
def command(out: Path, test_paths: tuple[str, ...], no_sanitize: bool, no_validate: bool, **chosen: Any) -> None:
    """Turn a stretch of git history into a sanitized task, and validate it.

    Each commit that turns tests from failing to passing becomes a milestone.
    """
    from milepost.harness.capture.capture import capture
    from milepost.harness.capture.request import TEST_PATHS, Request
    from milepost.harness.errors import HarnessError

    cleaning = take_cleaning(out, chosen)
    if no_sanitize and (cleaning.wishes.terms or cleaning.wishes.keep or cleaning.allowed):
        raise InputError(
            "--no-sanitize would pass over --term, --terms, --keep and --allow. Leave out one or the other."
        )
    request = Request(out=out, test_paths=test_paths or TEST_PATHS, **chosen)
    try:
        with run_options.interruptible("Interrupted."):
            capture(request, None if no_sanitize else cleaning, note)
    except HarnessError as error:
        note(f"Error: the capture could not finish: {error}")
        sys.exit(3)
    note(f"The instructions are drafts. Edit each {out}/milestones/*/instruction.md.")
    if not no_validate:
        validate_and_exit(run_options.selection((str(out.resolve()),), (), ()), request.sandbox, 1, request.jobs)
