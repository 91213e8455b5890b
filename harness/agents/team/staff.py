"""Sets members to work, each with its role's model and a context of its own."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Generic

from milepost.harness.agents.llm.client import Client
from milepost.harness.agents.llm.conversation import cut
from milepost.harness.agents.llm.loop import Loop
from milepost.harness.agents.llm.role import Outcome, Role
from milepost.harness.agents.llm.window import Window
from milepost.harness.agents.protocol import FullBench, Round
from milepost.harness.agents.team.seat import Seat
from milepost.harness.agents.team.settings import TeamSettings
from milepost.harness.agents.team.state import STATE_FILE, Memory, as_json
from milepost.harness.errors import AgentStoppedError
from milepost.harness.gateway.access import Route
from milepost.records.record import Stop


class Staff:
    """For one trial. Threads may share it."""

    def __init__(
        self, settings: TeamSettings, routes: Mapping[str, Route], windows: Mapping[Route, Window], memory: Memory
    ) -> None:
        self.settings = settings
        self.memory = memory
        self.stopping = threading.Event()
        self._floor = threading.Lock()
        clients = {route: Client(route, settings) for route in windows}
        self._models = {role: (clients[route], windows[route]) for role, route in routes.items()}

    def hire(
        self, role: Role[Outcome], current: Round, subject: str = "", *, bounded: bool = True
    ) -> "Member[Outcome]":
        client, window = self._models[str(role.name)]
        loop = Loop(replace(role, max_replies=self.settings.max_replies if bounded else None), client, window)
        has_shell = any(tool["name"] == "bash" for tool in role.tools)
        return Member(self, loop, current, f"{role.name} {subject}".strip(), window.request_tokens, has_shell)

    def seat(self, bench: FullBench, label: str) -> Seat:
        return Seat(bench, label, self.memory, self.stopping, self._floor)


@dataclass
class Member(Generic[Outcome]):
    staff: Staff
    loop: Loop[Outcome]
    current: Round
    label: str
    room: int  # bytes for what the team tells it, which as prose is under half of what a request may hold
    has_shell: bool
    briefing: str = ""

    def begin(self, bench: FullBench, **told: object) -> Outcome | None:
        state = self.staff.memory.state
        facts = self._written(told | {"team_notes": state.notes, "supervisor_said": list(state.supervisor)})
        self.briefing = f"{self.current.briefing}\n\n{facts}"
        return self._work(bench, Round(self.current.milestone, 1, self.briefing, self.briefing), facts)

    def go_on(self, bench: FullBench, **told: object) -> Outcome | None:
        facts = self._written(told)
        return self._work(bench, Round(self.current.milestone, 2, facts, self.briefing), facts)

    def _written(self, told: Mapping[str, object]) -> str:
        """Each fact is cut by itself, so that a long one can't push out another."""
        texts = {name: fact if isinstance(fact, str) else as_json(fact) for name, fact in told.items() if fact}
        left = self.room
        for done, name in enumerate(sorted(texts, key=lambda name: len(texts[name]))):
            texts[name] = cut(texts[name], max(left // (len(texts) - done), 160))
            left -= len(texts[name].encode())
        return "\n\n".join(f"## {name.replace('_', ' ').capitalize()}\n{text}" for name, text in texts.items())

    def _work(self, bench: FullBench, told: Round, facts: str) -> Outcome | None:
        seat = self.staff.seat(bench, self.label)
        seat.transcribe("system", facts)
        if self.has_shell:
            seat.run(f'cat > "$TMPDIR/{STATE_FILE}"', stdin=self.staff.memory.text().encode())
        return self.loop.work(told, seat)


@contextmanager
def own_troubles() -> Iterator[list[str]]:
    """A member that fills its context or wrecks its copy fails by itself. The list then says how."""
    troubles: list[str] = []
    try:
        yield troubles
    except AgentStoppedError as stopped:
        if stopped.stop not in (Stop.CONTEXT, Stop.SANDBOX):
            raise
        troubles.append(str(stopped))
