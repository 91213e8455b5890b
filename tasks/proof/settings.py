"""What goes into task.toml."""

from milepost.tasks.kit.check_programs import check_command
from milepost.tasks.kit.task_file import Check, Figure, Milestone, TaskFile, in_line
from milepost.tasks.proof import checks
from milepost.tasks.proof.catalogue import Topic
from milepost.tasks.proof.checks.review import SECONDS
from milepost.tasks.proof.design import Design

BUILD_PRODUCTS = ("theories/*.vo*", "theories/*.glob", "theories/.*")
ALLOWED_PATHS = ("proofs", "scratch", "docs", "*.*", "Makefile", "_CoqProject", *BUILD_PRODUCTS)
FIGURES = (
    Figure("settled", "Statements that were settled.", "settled"),
    Figure("built", "Proofs that Coq compiled, whatever they proved.", "built"),
    Figure("assumed", "Proofs that rested on an axiom, an admission or a disabled check.", "assumed", better="lower"),
)


def task_file(design: Design, dimensions: tuple[str, ...]) -> TaskFile:
    topics = [goal.topic for goal in design.goals]
    milestones = [
        Milestone(id=topic.id, allowed_paths=ALLOWED_PATHS, checks=_checks(topic, topics[:done]))
        for done, topic in enumerate(topics)
    ]
    return TaskFile(
        family="proof",
        workload=design.workload,
        seed=design.seed,
        dimensions=dimensions,
        repositories=1,
        interfaces=len(topics),
        milestones=in_line(milestones),
        figures=FIGURES,
        packages=("coq", "make"),
        programs=("coqc", "coqchk", "coqdep", "make"),
    )


def _checks(topic: Topic, earlier: list[Topic]) -> tuple[Check, ...]:
    theorem = Check(
        name="theorem",
        run=check_command(f"{checks.__name__}.theorem"),
        requirement=f"Proofs.{topic.module}.settled proves Mini.{topic.module}.statement, with no assumptions.",
        layer="static",
        concern="function",
        seconds=SECONDS + 60,
    )
    if not earlier:
        return (theorem,)
    return theorem, Check(
        name="earlier-theorems",
        run=check_command(f"{checks.__name__}.earlier"),
        requirement="What was settled before is still settled.",
        layer="compatibility",
        concern="reproducibility",
        seconds=SECONDS * len(earlier) + 60,
        checkpoints=(earlier[-1].id,),
    )
