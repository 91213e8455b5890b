"""The library. A topic is a milestone: a part of the policy with the faults that breach it, or a change request."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Topic:
    id: str
    title: str
    daemons: list[str]
    faults: dict[str, str]  # each with its hint
    hint: str = ""

    @property
    def is_change(self) -> bool:
        return not self.faults

    @property
    def document(self) -> str:
        return f"docs/{'changes' if self.is_change else 'policy'}/{self.id}.md"


TOPICS = {name: Topic(name, **it) for name, it in tomllib.loads((DATA / "topics.toml").read_text("utf-8")).items()}
