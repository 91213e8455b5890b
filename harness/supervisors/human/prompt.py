"""`milepost review` on a terminal."""

import select
import sys
from dataclasses import dataclass, field

from milepost.harness.agents.manual import wire as manual
from milepost.harness.agents.manual.client import ClosedError
from milepost.harness.agents.manual.shell import Shell
from milepost.harness.agents.manual.terminal import Terminal, note
from milepost.harness.console import ask, inert, page
from milepost.harness.presence import running_since
from milepost.harness.supervisors.human import view
from milepost.harness.supervisors.human.inbox import Inbox
from milepost.harness.supervisors.human.wire import Brief, Choice, Decide, Item, Look, Work
from milepost.records.errors import InputError, suggest

POLL_SECONDS = 0.2
HELP = {
    "approve": "approve [WORDS]   let it go ahead",
    "deny": "deny [WHY]        the agent is told why",
    "answer": "answer WORDS      reply to the question",
    "continue": "continue          let the trial go on as it is",
    "hint": "hint [WORDS]      without words, the task's own hint",
    "rollback": "rollback [WORDS]  back to the milestone's start, to try again",
    "repair": "repair            finish the milestone yourself, in a shell",
    "reference": "reference         finish it with the task's solution",
    "fail": "fail [WHY]        end the trial as failed",
    "cancel": "cancel [WHY]      end the trial as cancelled",
    "later": "later             put it back",
    "diff": "diff              the whole diff",
    "task": "task              the milestone's instruction",
    "show": "show              the item again",
}
REPAIR_WELCOME = (
    "Lines run in a copy of the agent's workspace. :edit FILE, :get FILE LOCAL and :put LOCAL FILE move files, "
    ":submit runs the checks, and :quit goes back."
)


def serve(inbox: Inbox, by: str) -> None:
    """Until the run ends or the reviewer leaves. An item is taken up only at their word, since their time then runs."""
    print(f"Reviewing as {by}. Ctrl-D leaves.")
    while items := _await_items(inbox):
        for number, item in enumerate(items, 1):
            print(f"{number}. {view.one_line(item)}")
        free = (item for item in items if not item.taken_by and by.casefold() not in map(str.casefold, item.granted_by))
        first = next(free, None)
        typed = ask(f"Take up which? [Enter: {items.index(first) + 1 if first else 'look again'}; q leaves] ")
        if typed in ("q", "quit", "exit"):
            return
        named = {name: item for number, item in enumerate(items, 1) for name in (item.id, str(number))}
        if typed and typed not in named:
            note(f"There is no item '{typed}'.")
        elif chosen := named.get(typed, first):
            _take_up(inbox, chosen, by)
    print("The run is no longer going, so nothing more will come.")


def _await_items(inbox: Inbox) -> list[Item]:
    if not inbox.items():
        print("Nothing is waiting. Watching for more.", flush=True)
    while not (items := inbox.items()) and running_since(inbox.run):
        if select.select([sys.stdin], [], [], POLL_SECONDS)[0] and sys.stdin.readline() in ("", "q\n"):
            raise EOFError
    return items


def _take_up(inbox: Inbox, item: Item, by: str) -> None:
    try:
        with inbox.taken(item.id, by) as reply:
            assert reply.brief
            assert reply.ticket
            _Sitting(inbox, by, reply.item, reply.brief, reply.ticket).see_through()
    except InputError as error:
        note(f"Error: {error}")


@dataclass
class _Sitting:
    """A reviewer and the item that they have taken up."""

    inbox: Inbox
    by: str
    item: Item
    brief: Brief
    ticket: str
    seen_whole: bool = field(default=False, init=False)
    over: bool = field(default=False, init=False)

    def see_through(self) -> None:
        self._show()
        while not self.over:
            word, _, text = ask(f"{', '.join(self.item.choices)} (or diff, task, help) > ").partition(" ")
            try:
                self._obey(word.lower(), text.strip())
            except ClosedError:
                raise
            except InputError as error:
                print(f"Not done: {inert(str(error))}")
                self.inbox.send(self.item.id, Look())

    def send(self, request: manual.Request) -> manual.Reply:
        """For the repair's shell."""
        worked = self.inbox.send(self.item.id, Work(self.ticket, request)).worked
        assert worked
        return worked

    def _obey(self, word: str, text: str) -> None:
        known = [*self.item.choices, "diff", "task", "show"]
        if word in ("help", "?"):
            print(*(HELP[name] for name in known), sep="\n")
        elif word and word not in known:
            raise InputError(f"'{word}' is not a choice here. {suggest(word, known)}")
        elif word == "diff":
            page("Diff", self.brief.diff or "none")
        elif word == "task":
            page("Instruction", self.brief.instruction)
        elif word == "show":
            self._show()
        elif word == Choice.APPROVE and not self.seen_whole:
            raise InputError("you have not seen all of it. Type show, and read to the end.")
        elif word == Choice.ANSWER:
            self._answer(text or ask("Your answer: "))
        elif word == Choice.REPAIR:
            self._repair()
        elif word:
            self._decide(Choice(word), text)

    def _show(self) -> None:
        view.show_background(self.item, self.brief, whole=False)
        self.seen_whole |= page(view.asked_title(self.item), self.brief.asked)

    def _answer(self, text: str) -> None:
        if not text:
            raise InputError("an answer needs words.")
        needed = None
        while needed is None:
            said = ask("Did it need to ask, or could it have found out? [needed/needless] ").lower()
            needed = {"needed": True, "needless": False}.get(said)
        self._decide(Choice.ANSWER, text, needed=needed)

    def _repair(self) -> None:
        terminal = Terminal(self)
        shell = Shell(terminal, manual.COMMAND_SECONDS)

        def act(words: list[str]) -> None:
            match words:
                case ["submit", *_]:
                    self._submit()
                case ["edit", path]:
                    terminal.edit(shell.inside(path))
                case ["get", path, local]:
                    terminal.get(shell.inside(path), local)
                case ["put", local, path]:
                    terminal.put(local, shell.inside(path))
                case _:
                    note(REPAIR_WELCOME)

        try:
            shell.run(act, REPAIR_WELCOME)
        except InputError:
            if not self.over:  # else it only found the item gone as it left
                raise

    def _submit(self) -> None:
        note("Running the checks.")
        try:
            self._decide(Choice.REPAIR, "")
        except ClosedError:
            raise
        except InputError as error:
            print(inert(str(error)))
        else:
            raise EOFError  # leaves the shell

    def _decide(self, choice: Choice, text: str, *, needed: bool | None = None) -> None:
        reply = self.inbox.send(self.item.id, Decide(self.by, choice, text, needed, ticket=self.ticket))
        self.over = True
        print(f"{view.receipt(choice, reply)}\n")
