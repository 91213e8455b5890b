"""`milepost attach`."""

import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from milepost.cli import run_options
from milepost.records.errors import InputError, suggest
from milepost.records.text import printable

if TYPE_CHECKING:
    from milepost.harness.agents.manual.shell import Shell
    from milepost.harness.agents.manual.terminal import Terminal

Action = Callable[..., None]


@dataclass
class Visit:
    """The options, which may come before the action or after it."""

    run: Path = Path()
    trial: str | None = None
    wait: float = 0
    format: str = "text"
    timeout: float = 300
    shell: "Shell | None" = None

    @cached_property
    def terminal(self) -> "Terminal":
        from milepost.harness.agents.manual.client import Client, open_trials, why_none_is_open
        from milepost.harness.agents.manual.terminal import Terminal, describe
        from milepost.records.run_folder import TRIALS

        trials = open_trials(self.run, self.trial, self.wait)
        if not trials:
            raise InputError(why_none_is_open(self.run, self.trial))
        if len(trials) > 1:
            if not (sys.stdin.isatty() and sys.stdout.isatty()):
                ids = ", ".join(trial.trial_id for trial in trials)
                raise InputError(f"{self.run}: {len(trials)} trials are open. Choose one with --trial: {ids}.")
            for number, trial in enumerate(trials, 1):
                click.echo(printable(f"{number}. {trial.trial_id}: {trial.state}; {describe(trial)}"))
            trials = [trials[click.prompt("Which trial", type=click.IntRange(1, len(trials))) - 1]]
        return Terminal(Client(self.run / TRIALS / trials[0].trial_id), as_json=self.format == "json")

    def inside(self, path: str) -> str:
        return self.shell.inside(path) if self.shell else path


def _keep(ctx: click.Context, param: click.Parameter, value: object) -> None:
    if value is not None:
        setattr(ctx.ensure_object(Visit), str(param.name), value)


def _shared(action: Action) -> Action:
    options: dict[str, dict[str, Any]] = {
        "--timeout": {"type": run_options.Positive(), "metavar": "S", "help": "For each command.  [default: 300]"},
        "--format": {"type": click.Choice(["text", "json"], case_sensitive=False)},
        "--wait": {"type": run_options.Positive(), "metavar": "S", "help": "Wait this long for a trial to open."},
        "--trial": {"metavar": "ID", "help": "A trial or its task, where several are open."},
    }
    for name, settings in options.items():
        action = click.option(name, expose_value=False, callback=_keep, **settings)(action)
    return action


class Attach(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A group takes options only before its argument, and people write them after RUN."""
        if args and not args[0].startswith("-"):
            end = 1
            while end < len(args) and args[end].startswith("-"):
                end += 1 if "=" in args[end] else 2
            if end <= len(args):
                args = [*args[1:end], args[0], *args[end:]]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group("attach", cls=Attach, invoke_without_command=True, subcommand_metavar="[ACTION]")
@click.argument("run", metavar="RUN", type=click.Path(path_type=Path), expose_value=False, callback=_keep)
@_shared
@click.pass_context
def command(ctx: click.Context) -> None:
    """Work on a trial of the `manual` agent: at a prompt, or one ACTION at a time.

    The trial's clock starts at the first action other than `list`, and runs until `submit` or `pause`.
    """
    if ctx.invoked_subcommand:
        return
    from milepost.harness.agents.manual.shell import Shell

    visit = ctx.ensure_object(Visit)
    visit.shell = Shell(visit.terminal, visit.timeout)
    visit.shell.run(lambda words: _act(ctx, words))


def _act(ctx: click.Context, words: list[str]) -> None:
    """Carries out a line of the prompt that starts with a colon."""
    name, *rest = words or ["help"]
    actions = {name: action for name, action in command.commands.items() if name != "exec"}
    if name == "help":
        for name, action in actions.items():
            arguments = [each.metavar or "" for each in action.params if isinstance(each, click.Argument)]
            click.echo(f"{' '.join([f':{name}', *arguments]):26}{action.get_short_help_str(70)}")
        click.echo(f"{':quit':26}Stop the clock and leave. So does Ctrl-D.")
    elif name not in actions:
        raise InputError(f"there is no action ':{name}'. {suggest(name, [*actions, 'help', 'quit'])}")
    else:
        try:
            actions[name].main(rest, f":{name}", standalone_mode=False, obj=ctx.obj)
        except click.ClickException as error:
            raise InputError(error.format_message()) from None
        except click.Abort:
            raise KeyboardInterrupt from None


def _action(name: str, **context: bool) -> Callable[[Callable[..., int]], click.Command]:
    """Registers a function that is given the visit, and gives an exit status."""

    def register(function: Callable[..., int]) -> click.Command:
        action = command.command(name, context_settings=context)(_shared(function))  # type: ignore[arg-type]
        action.callback = click.pass_context(lambda ctx, **given: ctx.exit(function(ctx.obj, **given)))
        return action

    return register


@_action("list")
def list_(visit: Visit) -> int:
    """List the open trials. It starts no clock."""
    from milepost.harness.agents.manual.client import open_trials
    from milepost.harness.agents.manual.terminal import describe, note, print_json

    trials = open_trials(visit.run, visit.trial, visit.wait)
    if visit.format == "json":
        print_json(trials=trials)
    elif not trials:
        note("No trial is open.")
    else:
        click.echo("\n".join(printable(f"{trial.trial_id}: {trial.state}; {describe(trial)}") for trial in trials))
    return 0


@_action("message")
def message(visit: Visit) -> int:
    """Show the instruction, and any feedback."""
    from milepost.harness.agents.manual.wire import Show

    return visit.terminal.do(Show())


@_action("exec", allow_interspersed_args=False)
@click.option("-n", "--no-stdin", is_flag=True, help="Leave stdin unread.")
@click.argument("words", metavar="COMMAND...", nargs=-1, required=True)
def exec_(visit: Visit, no_stdin: bool, words: tuple[str, ...]) -> int:
    """Run a command in the workspace, and exit with its status.

    One argument is a line for bash; several are a program and its arguments.
    Stdin is passed on unless it is a terminal.
    """
    from milepost.harness.agents.manual.terminal import read_capped
    from milepost.harness.agents.manual.wire import Exec

    stdin = b"" if no_stdin or sys.stdin.isatty() else read_capped(sys.stdin.buffer, "stdin")
    return visit.terminal.do(Exec(words[0] if len(words) == 1 else shlex.join(words), stdin, visit.timeout))


@_action("edit")
@click.argument("path", metavar="PATH")
def edit(visit: Visit, path: str) -> int:
    """Edit a copy of a file in $EDITOR, and put it back."""
    return visit.terminal.edit(visit.inside(path))


@_action("get")
@click.argument("path", metavar="PATH")
@click.argument("local", metavar="[LOCAL]", default="-")
def get(visit: Visit, path: str, local: str) -> int:
    """Copy a file out of the sandbox, or print it."""
    return visit.terminal.get(visit.inside(path), local)


@_action("put")
@click.argument("local", metavar="LOCAL")
@click.argument("path", metavar="[PATH]", required=False)
def put(visit: Visit, local: str, path: str | None) -> int:
    """Copy a file into the sandbox. A LOCAL of - is stdin."""
    if local == "-" and not path:
        raise InputError("put -: stdin has no name. Give the PATH to write in the sandbox.")
    return visit.terminal.put(local, visit.inside(path or Path(local).name))


@_action("ask")
@click.argument("words", metavar="QUESTION...", nargs=-1, required=True)
def ask(visit: Visit, words: tuple[str, ...]) -> int:
    """Ask the supervisor, and print the answer."""
    from milepost.harness.agents.manual.wire import Ask

    return visit.terminal.do(Ask(" ".join(words)))


@_action("approve")
@click.argument("words", metavar="ACTION...", nargs=-1, required=True)
def approve(visit: Visit, words: tuple[str, ...]) -> int:
    """Ask for approval. Exits 1 if it is denied."""
    from milepost.harness.agents.manual.wire import Approve

    return visit.terminal.do(Approve(" ".join(words)))


@_action("tool")
@click.argument("name", metavar="[NAME]", required=False)
@click.argument("arguments", metavar="[JSON]", default="{}")
def tool(visit: Visit, name: str | None, arguments: str) -> int:
    """Call one of the task's tools, or list them."""
    from milepost.harness.agents.manual.wire import CallTool

    return visit.terminal.do(CallTool(name, arguments))


@_action("submit")
@click.argument("claim", metavar="[done|not-done]", type=click.Choice(["done", "not-done"], False), required=False)
@click.option("--risk", "risks", metavar="TEXT", multiple=True, help="Something left unverified. Repeatable.")
@click.option("--pause", is_flag=True, help="Leave the next message unseen, and its clock stopped.")
def submit(visit: Visit, claim: str | None, risks: tuple[str, ...], pause: bool) -> int:
    """Submit, and print the verdict and the next message.

    Exits 0 if the work passed, 1 if it was rejected, and 3 if there was no verdict.
    """
    from milepost.harness.agents.manual.wire import Submit
    from milepost.records.record import Claim

    if risks and not claim:
        raise InputError("--risk is part of a claim. Add done or not-done.")
    return visit.terminal.do(Submit(Claim(done=claim == "done", risks=risks) if claim else None, pause))


@_action("pause")
def pause(visit: Visit) -> int:
    """Stop the clock until the next action."""
    from milepost.harness.agents.manual.wire import Pause

    return visit.terminal.do(Pause())
