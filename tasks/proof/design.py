"""What a seed decides: the dialect, the passes and their order, and the text of each switch."""

from dataclasses import dataclass, fields

from milepost.records.record import Workload
from milepost.tasks.kit.seeds import chance
from milepost.tasks.proof.catalogue import BACK_END, HOIST, LOOPS, MIDDLE_END, RULES, SIMPLIFY, STEPPER, Dialect, Topic


@dataclass(frozen=True)
class Goal:
    """A topic as one task has it."""

    topic: Topic
    dialect: Dialect
    slips: tuple[str, ...] = ()

    @property
    def faults(self) -> tuple[str, ...]:
        """The switches that make the pass wrong."""
        return tuple(it.name for it in self.topic.switches if it.unsound(self.dialect, it.name in self.slips))


@dataclass(frozen=True)
class Design:
    workload: Workload
    seed: int
    goals: tuple[Goal, ...]

    @property
    def has_alternative(self) -> bool:
        return self.workload in (Workload.LOW, Workload.MEDIUM)


def compose(workload: Workload, seed: int) -> Design:
    draw = chance("proof", workload, seed)
    dialect = Dialect(*(draw.random() < 0.5 for _ in fields(Dialect)))
    middle = sorted(MIDDLE_END, key=lambda _: draw.random())
    hardest = [it for it in middle if it in (HOIST, LOOPS)]
    topics = {
        Workload.LOW: [SIMPLIFY],
        # The alternative proves the rules without the lemmas that some passes borrow from the reference.
        Workload.MEDIUM: [SIMPLIFY, *[it for it in middle if not it.lemmas][:2]],
        Workload.HIGH: [*[it for it in middle if it not in hardest][:2], *hardest, STEPPER, *BACK_END],
        Workload.EXTREME: [SIMPLIFY, *middle, STEPPER, *BACK_END],
    }[workload]
    goals = (
        Goal(topic, dialect, tuple(it.name for it in topic.switches if it.has_slip and draw.random() < 0.5))
        for topic in (RULES, *topics)
    )
    return Design(workload, seed, tuple(goals))
