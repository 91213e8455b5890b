"""`milepost task sanitize`"""

from pathlib import Path

import click

from milepost.cli import run_options
from milepost.cli.validating import validate_and_exit
from milepost.records.text import counted, printable

PLACE = click.Path(path_type=Path)


@click.command("sanitize")
@click.argument("task", metavar="DIR", type=PLACE)
@click.option("--out", metavar="DIR", required=True, type=PLACE, help="The folder for the copy.")
@click.option("--term", "terms", metavar="TEXT", multiple=True, help="Replace this too. Repeatable.")
@click.option("--terms", "terms_file", metavar="FILE", type=PLACE, help="More terms, one on each line.")
@click.option("--keep", metavar="VALUE", multiple=True, help="Leave this value as it is. Repeatable.")
@click.option("--allow", metavar="PATTERN", multiple=True, help="Copy these files though they are not text.")
@click.option("--mapping", metavar="FILE", type=PLACE, help="For the original values.  [default: beside --out]")
@click.option("--no-validate", is_flag=True, help="Don't test that the copy still works.")
@run_options.sandbox
def command(
    task: Path,
    out: Path,
    terms: tuple[str, ...],
    terms_file: Path | None,
    keep: tuple[str, ...],
    allow: tuple[str, ...],
    mapping: Path | None,
    no_validate: bool,
    sandbox: str,
) -> None:
    """Copy a task with stand-ins for its secrets and people's details, and validate the copy."""
    from milepost.harness.sanitize.folder import sanitize
    from milepost.harness.sanitize.reading import CHANGES_FILE
    from milepost.harness.sanitize.scanner import Wishes
    from milepost.records.settings_files import read_text

    lines = read_text(terms_file).splitlines() if terms_file else []
    wishes = Wishes(terms=[*terms, *(line for line in lines if not line.lstrip().startswith("#"))], keep=keep)
    mapping = mapping or Path(f"{out.resolve()}.mapping.json")
    changes = sanitize(task, out, mapping, wishes, allow)
    said = [f"{kind}: {count:,}" for kind, count in changes.counts.most_common()] or ["Nothing was found."]
    said += [f"Held back, since it is not text: {path}. --allow copies it unread." for path in changes.held_back[:20]]
    said += [f"Copied unread: {counted(len(changes.unread), 'file')}."] * bool(changes.unread)
    said += [f"Wrote {out}; its {CHANGES_FILE} lists the changes. Keep {mapping} private: it has the original values."]
    click.echo("\n".join(map(printable, said)), err=True)
    if not no_validate:
        validate_and_exit(run_options.selection((str(out.resolve()),), (), ()), sandbox, 1, None)
