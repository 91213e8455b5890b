"""`milepost task sanitize`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from milepost.cli import run_options
from milepost.cli.printing import note
from milepost.cli.validating import validate_and_exit

if TYPE_CHECKING:
    from milepost.harness.sanitize.folder import Cleaning

PLACE = click.Path(path_type=Path)
_OPTIONS = (
    click.option("--term", "terms", metavar="TEXT", multiple=True, help="Replace this too. Repeatable."),
    click.option("--terms", "terms_file", metavar="FILE", type=PLACE, help="More terms, one on each line."),
    click.option("--keep", metavar="VALUE", multiple=True, help="Leave this value as it is. Repeatable."),
    click.option("--allow", metavar="PATTERN", multiple=True, help="Copy these files though they are not text."),
    click.option("--mapping", metavar="FILE", type=PLACE, help="For the original values.  [default: in OUT.private/]"),
)


def cleaning_options(command: run_options.Command) -> run_options.Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def take_cleaning(out: Path, chosen: dict[str, Any]) -> "Cleaning":
    from milepost.harness.sanitize.folder import Cleaning, default_mapping
    from milepost.harness.sanitize.scanner import Wishes, read_terms

    terms = [*chosen.pop("terms"), *(read_terms(path) if (path := chosen.pop("terms_file")) else ())]
    mapping = chosen.pop("mapping") or default_mapping(out)
    return Cleaning(Wishes(terms=terms, keep=chosen.pop("keep")), mapping, chosen.pop("allow"))


@click.command("sanitize")
@click.argument("task", metavar="DIR", type=PLACE)
@click.option("--out", metavar="DIR", required=True, type=PLACE, help="The folder for the copy.")
@cleaning_options
@click.option("--no-validate", is_flag=True, help="Don't test that the copy still works.")
@run_options.sandbox
def command(task: Path, out: Path, no_validate: bool, sandbox: str, **chosen: Any) -> None:
    """Copy a task with stand-ins for its secrets and people's details, and validate the copy."""
    from milepost.harness.sanitize.folder import sanitize

    cleaning = take_cleaning(out, chosen)
    for line in sanitize(task, out, cleaning).summary(out, cleaning.mapping):
        note(line)
    if not no_validate:
        validate_and_exit(run_options.selection((str(out.resolve()),), (), ()), sandbox, 1, None)
