"""The entry point. It finds the subcommand, and turns bad input into one line and exit status 2."""

import errno
import sys
from importlib import import_module
from typing import Any

import click

from milepost.records.errors import InputError, suggest
from milepost.records.text import printable

# Each module has a `command`, and imports anything heavy inside it so that --help stays quick.
COMMANDS = {
    "run": "milepost.cli.run",
    "resume": "milepost.cli.resume",
    "status": "milepost.cli.status",
    "stop": "milepost.cli.stop",
    "clean": "milepost.cli.clean",
    "review": "milepost.cli.review",
    "score": "milepost.cli.score",
    "curve": "milepost.cli.curve",
    "compare": "milepost.cli.compare",
    "select": "milepost.cli.select",
    "gate": "milepost.cli.gate",
    "report": "milepost.cli.report",
    "import": "milepost.cli.import_",
    "export": "milepost.cli.export",
    "audit": "milepost.cli.audit",
    "checkout": "milepost.cli.checkout",
    "attach": "milepost.cli.attach",
    "regrade": "milepost.cli.regrade",
    "task": "milepost.cli.task",
    "doctor": "milepost.cli.doctor",
}


class BadInput(click.ClickException):
    exit_code = 2


def _summarized(command: click.Command) -> click.Command:
    """Click would cut a summary short in the list of commands, where it could wrap it."""
    command.short_help = (command.help or "").partition("\n")[0]
    for inner in getattr(command, "commands", {}).values():
        _summarized(inner)
    return command


class Milepost(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _summarized(import_module(COMMANDS[cmd_name]).command) if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            of_tasks = [f"task {name}" for name in import_module(COMMANDS["task"]).command.commands]
            ctx.fail(printable(f"No such command '{args[0]}'. {suggest(args[0], [*COMMANDS, *of_tasks])}"))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if garbled := [word for word in sys.argv if word.encode(errors="replace").decode() != word]:
            raise BadInput(f"{printable(garbled[0])}: not UTF-8 text. Rename or retype it.")
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(printable(str(error))) from None
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                where = f"{error.filename}: " if error.filename else ""
                raise BadInput(printable(f"{where}{error.strerror}. Free some space, and try again.")) from None
            if error.filename is None:
                raise
            raise BadInput(printable(f"{error.filename}: {error.strerror}.")) from None


@click.group(cls=Milepost, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="milepost")
def main() -> None:
    """Measure how far agents get on long tasks, how much help they need and what they cost."""
