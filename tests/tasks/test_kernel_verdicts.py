"""The kernel family's check, on kernels that are really built and booted."""

import pytest

from milepost.tasks.kernel.stages import STAGES

POSITION = {it.id: number for number, it in enumerate(STAGES)}
MAIN = "kernel/kernel.c"


@pytest.fixture(scope="module")
def bench(court):
    return court("kernel", "extreme", 5, "docker")


def judged(bench, name, *edits):
    """The findings of the milestone's own check and of the guard, on the reference with some edits."""
    milestone = bench.milestones[POSITION[name]]
    files = bench.reference(milestone)
    for path, old, new in edits:
        assert old in files[path]
        files[path] = files[path].replace(old, new)
    findings = bench.judge(milestone, {path: files[path] for path, _, _ in edits})
    return findings[f"{name}/boots"], findings["boot/boots"]


def test_the_last_reference_passes_every_job_of_every_milestone(bench):
    for finding in judged(bench, "durability"):
        assert finding.passed, finding.feedback
        assert finding.figures["jobs_right"] == finding.figures["jobs"] > 0


def test_a_kernel_with_other_time_slices_and_another_order_of_turns_passes(bench):
    slices = ("kernel/parts/traps.c", "5966", "23863")
    backwards = (
        "kernel/parts/jobs.c",
        "current = processes; current < processes + PROCESSES && first->state == LIVE; current++",
        "current = processes + PROCESSES - 1; current >= processes && first->state == LIVE; current--",
    )
    assert [it.feedback for it in judged(bench, "threads", slices, backwards) if not it.passed] == []


@pytest.mark.parametrize(
    ("new", "feedback"),
    [
        ("serial_start(", "does not build"),
        ('asm("ud2");', "The machine stopped"),
        ('serial_start(); report("done 0");', "not reported as specified"),
    ],
)
def test_a_broken_kernel_is_rejected_with_its_figures(bench, new, feedback):
    finding, _ = judged(bench, "boot", (MAIN, "serial_start();", new))
    assert not finding.passed
    assert not finding.abnormal
    assert feedback in finding.feedback
    assert finding.figures.keys() == {"jobs", "jobs_right", "orderly"}


def test_a_wrong_status_fails_though_every_module_was_right(bench):
    finding, _ = judged(bench, "boot", (MAIN, "decimal(status)", "0"))
    assert not finding.passed
    assert finding.figures == {"jobs": 7, "jobs_right": 7, "orderly": 0}


def test_breaking_accepted_work_fails_the_guard_alone(bench):
    own, guard = judged(bench, "processes", ("kernel/parts/loader.c", "!entered || ", ""))
    assert own.passed
    assert guard.feedback == "A malformed executable was not refused."
    assert guard.figures["jobs_right"] == guard.figures["jobs"] - 1


def test_feedback_gives_the_symptom_that_a_hidden_program_saw(bench):
    own, _ = judged(
        bench,
        "protection",
        ("kernel/parts/process.c", "u32 at = address;", "u32 at = address; if (at == 0x100000) return size;"),
    )
    assert not own.passed
    assert own.feedback == "A call took a pointer that it must refuse."


@pytest.mark.parametrize(
    ("name", "part", "old", "new", "feedback"),
    [
        ("memory", "calls", "BYTES_A_TURN 400", "BYTES_A_TURN 400000", "kept waiting too long"),
        ("memory", "calls", "console_writer = current;", "", "long writes to the console"),
        ("sharing", "sharing", "if (*cell & WRITABLE) *cell ^= WRITABLE | SHARED;", "", "held the wrong data"),
        ("threads", "pipes", "!current->waited && ", "", "the memory that was there"),
    ],
    ids=["hogs-the-processor", "mixes-console-writes", "unshares-without-copying", "checks-a-range-too-early"],
)
def test_a_kernel_that_overlooks_how_two_mechanisms_meet_is_rejected(bench, name, part, old, new, feedback):
    own, _ = judged(bench, name, (f"kernel/parts/{part}.c", old, new))
    assert feedback in own.feedback
