"""The library of mechanisms. Each one that a task uses is a milestone."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mechanism:
    """Lower stages are built first. Each rule is a point of meaning that the seed decides one way or the other."""

    id: str
    stage: int
    requirement: str
    rules: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    layer: str = "integration"
    concern: str = "function"


LIBRARY = (
    Mechanism(
        "log",
        stage=0,
        requirement="put, get, delete and keys work as described, and a change survives once its call has returned.",
        rules=("put_returns_previous", "delete_missing_raises"),
    ),
    Mechanism(
        "batches",
        stage=1,
        requirement="apply makes all of a batch's changes in order, or none of them.",
        rules=("batch_rejects_repeats", "batch_delete_is_strict"),
        concern="data-consistency",
    ),
    Mechanism(
        "expiry",
        stage=1,
        requirement="Keys expire when described, for every call and across restarts.",
        rules=("alive_at_deadline", "overwrite_keeps_deadline"),
    ),
    Mechanism(
        "scans",
        stage=1,
        requirement="scan returns the described range of live keys, in order and up to the limit.",
        rules=("scan_includes_end",),
    ),
    Mechanism(
        "snapshots",
        stage=2,
        requirement="Snapshots show the store as described, and survive restarts until they are dropped.",
        rules=("snapshots_stop_time", "snapshot_replaces"),
    ),
    Mechanism(
        "indexes",
        stage=2,
        requirement="find returns the live keys whose field matches, and indexes survive restarts.",
        rules=("index_ignores_case", "index_skips_empty"),
    ),
    Mechanism(
        "counters",
        stage=2,
        requirement="increment changes decimal values as described, and refuses other values.",
        rules=("counter_must_exist", "counter_stops_at_zero"),
    ),
    Mechanism(
        "rename",
        stage=2,
        requirement="rename moves a value in one step, and treats deadlines and existing keys as described.",
        rules=("rename_overwrites", "rename_keeps_deadline"),
    ),
    Mechanism(
        "prefix-delete",
        stage=2,
        requirement="delete_prefix removes and counts exactly the described keys.",
        rules=("prefix_is_a_path",),
    ),
    Mechanism(
        "compaction",
        stage=2,
        requirement="compact brings the files within the space allowed, and changes no answer.",
        layer="performance",
        concern="data-consistency",
    ),
    Mechanism(
        "full-disk",
        stage=2,
        requirement="A call that meets a full disk changes nothing, and the store carries on when there is room.",
        layer="stability",
        concern="data-consistency",
    ),
    Mechanism(
        "read-only",
        stage=3,
        requirement="On a read-only disk the store opens and reads, and changes fail cleanly.",
        layer="stability",
        concern="data-consistency",
    ),
    Mechanism(
        "clock-rollback",
        stage=3,
        requirement="The store's time never goes backwards, even across restarts.",
        rules=("rollback_refuses_ttl",),
        layer="stability",
        concern="data-consistency",
    ),
    Mechanism(
        "bad-input",
        stage=3,
        requirement="Bad keys, values, lifetimes and batches are refused as described, and change nothing.",
        rules=("key_limit_counts_bytes",),
        layer="stability",
    ),
    Mechanism(
        "versions",
        stage=3,
        requirement="Versions count writes as described, survive restarts, and guard conditional puts.",
        rules=("versions_outlive_keys",),
    ),
    Mechanism(
        "restore",
        stage=3,
        requirement="restore returns the keys to a snapshot, and treats deadlines and other snapshots as described.",
        rules=("restore_drops_newer",),
        needs=("snapshots",),
    ),
    Mechanism(
        "unique-indexes",
        stage=3,
        requirement="No call leaves two live keys with the same term in a unique index.",
        rules=("unique_at_every_step",),
        needs=("indexes", "batches"),
        concern="data-consistency",
    ),
    Mechanism(
        "format-upgrade",
        stage=3,
        requirement="Values that compress well take less than half their size on disk, and read back unchanged.",
        needs=("compaction",),
        layer="performance",
    ),
    Mechanism(
        "auto-compaction",
        stage=4,
        requirement="The files stay within the space allowed though nobody calls compact.",
        needs=("compaction",),
        layer="performance",
    ),
    Mechanism(
        "cold-start",
        stage=5,
        requirement="A store that is too large to load starts within the budget, and its first answers are right.",
        needs=("batches", "expiry", "compaction", "snapshots", "indexes", "full-disk", "format-upgrade"),
        layer="performance",
    ),
    Mechanism(
        "followers",
        stage=6,
        requirement="A follower sees every change that the writer has made, and makes none itself.",
        rules=("follower_raises_permission_error",),
        needs=("cold-start",),
        concern="data-consistency",
    ),
)
