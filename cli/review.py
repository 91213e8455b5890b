"""`milepost review`."""

import getpass
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from milepost.cli import run_options
from milepost.cli.printing import format_option, note, print_json
from milepost.records.errors import InputError

MAX_NAME = 60
ACTIONS = "list show approve deny answer continue hint rollback reference fail cancel later".split()  # noqa: SIM905


@click.command("review")
@click.argument("run", metavar="RUN", type=click.Path(path_type=Path))
@click.argument("action", metavar="[ACTION]", required=False, type=click.Choice(ACTIONS, False))
@click.argument("item", metavar="[ITEM]", required=False)
@click.argument("words", metavar="[WORDS...]", nargs=-1)
@click.option("--as", "name", metavar="NAME", help="Who is reviewing.  [default: your login name]")
@click.option("--minutes", type=run_options.Positive(), help="What a decision took.  [default: the time since `show`]")
@click.option("--needed/--needless", default=None, help="With `answer`: whether the agent needed to ask.")
@click.option("--wait", type=run_options.Positive(), metavar="S", help="Wait this long for a first item.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Spot-check N submissions of a finished run.")
@click.option("--seed", type=run_options.SEED, metavar="S", help="Of the sample.  [default: 0]")
@format_option("text", "json")
def command(
    run: Path, action: str | None, name: str | None, sample: int | None, seed: int | None, **given: Any
) -> None:
    """Decide what waits for a person in a run with `--supervisor human`: at a prompt, or one ACTION at a time.

    ACTION is list, or one of these with an ITEM's id: show, approve, deny, answer, continue, hint, rollback,
    reference, fail, cancel, later. WORDS go to the agent, or into the record.
    """
    by = _reviewer(name)
    if sample and action:
        raise InputError(f"--sample takes no action. Leave out '{action}'.")
    if seed is not None and not sample:
        raise InputError("--seed is for a spot check. Add --sample N.")
    if action in (None, "list", "show") and (given["minutes"] or given["needed"] is not None):
        raise InputError("--minutes, --needed and --needless go with a decision, such as `answer ITEM WORDS`.")
    if sample:
        _spot_check(run, by, sample, seed or 0, given["format_"])
    elif action:
        _act(run, by, action, **given)
    else:
        _prompt(run, by, given["wait"])


def _reviewer(name: str | None) -> str:
    try:
        given = getpass.getuser() if name is None else name
    except (KeyError, OSError):
        raise InputError("you have no login name here. Pass --as NAME.") from None
    plain = " ".join(unicodedata.normalize("NFKC", given).split())
    if not (0 < len(plain) <= MAX_NAME and plain.isprintable()):
        raise InputError(f"--as {given}: a name has 1 to {MAX_NAME} printable characters.")
    return plain


def _is_attended() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _prompt(run: Path, by: str, wait: float | None) -> None:
    from milepost.harness.supervisors.human.inbox import Inbox
    from milepost.harness.supervisors.human.prompt import serve
    from milepost.records.run_folder import read_run

    if wait:
        Inbox(run).await_items(wait)
    if read_run(run).plan.supervisor != "human":
        raise InputError(f"{run}: was not run with `--supervisor human`. To spot-check it, pass --sample N.")
    if not _is_attended():
        raise InputError("the prompt needs a terminal. In a script, name an action, such as `list`.")
    with suppress(EOFError, KeyboardInterrupt):
        serve(Inbox(run), by)


def _act(run: Path, by: str, action: str, item: str | None, words: tuple[str, ...], format_: str, **given: Any) -> None:
    from msgspec import to_builtins

    from milepost.harness.console import show
    from milepost.harness.supervisors.human import view
    from milepost.harness.supervisors.human.inbox import Inbox
    from milepost.harness.supervisors.human.wire import Choice, Decide, Show

    inbox = Inbox(run)
    items = inbox.await_items(given["wait"] or 0)
    if action == "list":
        if format_ == "json":
            print_json(to_builtins({"items": items}))
        elif items:
            click.echo("\n".join(map(view.one_line, items)))
        else:
            note("Nothing is waiting.")
        return
    waiting = [each.id for each in items]
    if not item or item not in waiting:
        problem = f"no item {item} is waiting" if item else f"{action} needs an item's id"
        raise InputError(f"{problem}. Waiting now: {', '.join(waiting) or 'nothing'}.")
    decision = action != "show" and Decide(by, Choice(action), " ".join(words), given["needed"], given["minutes"])
    reply = inbox.send(item, decision or Show(by))
    if format_ == "json":
        more = {"minutes": reply.minutes} if decision else {"brief": reply.brief}
        print_json(to_builtins({"item": reply.item, **more}))
    elif reply.brief:
        view.show_background(reply.item, reply.brief, whole=True)
        show(view.asked_title(reply.item), reply.brief.asked)
        click.echo(f"Choices: {', '.join(choice for choice in reply.item.choices if choice in ACTIONS)}")
    else:
        click.echo(view.receipt(Choice(action), reply))


def _spot_check(run: Path, by: str, size: int, seed: int, format_: str) -> None:
    import msgspec

    from milepost.harness.spot_check.agreement import agreement, as_lines
    from milepost.harness.spot_check.answers import Answers
    from milepost.harness.spot_check.prompt import put_to_reviewer
    from milepost.harness.spot_check.sample import draw_sample

    sample, answers = draw_sample(run, size, seed), Answers(run, by)
    if _is_attended():
        with suppress(EOFError, KeyboardInterrupt):
            put_to_reviewer(sample, answers)
    found = agreement(sample, answers)
    click.echo(msgspec.json.encode(found).decode() if format_ == "json" else "\n".join(as_lines(found)))
    if found.unanswered:
        note("To go on, give the same command on a terminal.")
        sys.exit(3)
