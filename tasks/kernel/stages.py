"""The milestones. Each builds on all before it, so a workload is a prefix of them."""

from dataclasses import dataclass

from milepost.records.record import Workload


@dataclass(frozen=True)
class Stage:
    id: str
    requirement: str
    rules: tuple[str, ...]
    """Meanings that the seed decides, one way or the other."""
    calls: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    endings: tuple[str, ...] = ()
    concern: str = "function"


STAGES = (
    Stage(
        "boot",
        "The kernel builds, boots, reports on its modules and switches off.",
        ("sum_backwards", "first_option_wins"),
    ),
    Stage("traps", "Diagnostics run in ring 0, and their exceptions are reported.", ("breakpoints_resume",)),
    Stage(
        "programs",
        "Programs are loaded, run in ring 3 and make calls.",
        ("carry_errors", "big_endian"),
        calls=("exit", "write"),
        errors=("NO_CALL", "BAD_DESCRIPTOR", "BAD_ADDRESS"),
        endings=("exit", "fault"),
    ),
    Stage(
        "protection",
        "No program or executable can harm the kernel, or see what is not its own.",
        ("writes_cut_short",),
        concern="security",
    ),
    Stage(
        "processes",
        "Processes fork, end and are waited for.",
        ("orphans_adopted", "oldest_first", "how_on_top"),
        calls=("fork", "wait", "self", "yield"),
        errors=("NO_PROCESS", "LIMIT", "NO_MEMORY"),
    ),
    Stage(
        "pipes",
        "Pipes carry bytes between processes, and a stuck job is ended.",
        ("whole_writes", "broken_pipe_kills", "lowest_descriptor"),
        calls=("pipe", "read", "close"),
        errors=("BROKEN_PIPE",),
        endings=("pipe",),
    ),
    Stage(
        "preemption",
        "Processes share the processor, and can be killed whatever they are doing.",
        ("kill_descendants_only",),
        calls=("kill",),
        errors=("DENIED",),
        endings=("killed",),
    ),
    Stage(
        "memory",
        "Memory is taken only when it is written to, and all of it comes back.",
        (),
        calls=("grow",),
        errors=("INVALID",),
        endings=("memory",),
    ),
    Stage(
        "notes",
        "Notes and faults reach a process's handler, which gains no privilege by them.",
        ("calls_restart", "notes_queue"),
        calls=("handle", "notify", "resume"),
        errors=("INTERRUPTED",),
    ),
    Stage(
        "pressure",
        "A job within its weight never runs out of memory, and keeps to its time.",
        ("thin_by_first_word",),
    ),
    Stage(
        "sharing",
        "Processes share chosen pages and sleep on words in them, however short memory is.",
        ("wakes_latest_first",),
        calls=("share", "unshare", "sleep", "wake"),
        errors=("CHANGED",),
    ),
    Stage("threads", "Threads have one memory and one set of descriptors, even while one waits.", (), ("spawn",)),
    Stage("files", "Programs read the files on the disk.", ("names_ignore_case",), ("fetch",), ("NO_FILE",)),
    Stage(
        "durability",
        "Each change to a file is whole and lasting, whenever the power fails.",
        (),
        calls=("store", "remove", "rename"),
        errors=("NO_SPACE",),
        concern="data-consistency",
    ),
)
COUNTS = {Workload.LOW: 2, Workload.MEDIUM: 4, Workload.HIGH: 12, Workload.EXTREME: 14}
