"""`manual[:person=true]`: holds each trial open for whoever works through `milepost attach`."""

from msgspec import Struct

from milepost.harness.agents.manual.agent import ManualAgent
from milepost.harness.agents.protocol import AgentKind
from milepost.harness.agents.spec import Spec

UNMETERED = "whoever attached may have used a model (write manual:person=true for a person who uses none)"


class Settings(Struct, frozen=True):
    person: bool = False


def parse(spec: Spec) -> AgentKind:
    person = spec.read(Settings, spec.argument).person
    return AgentKind(
        lambda assignment: ManualAgent(assignment, person=person),
        unmetered_because=None if person else UNMETERED,
        stays_because="nobody could attach to it there",
    )
