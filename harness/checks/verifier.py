"""A Harbor task's `tests/test.sh`, judged by the reward that it writes and never by its exit status."""

import re
from fnmatch import fnmatchcase
from math import isfinite

import msgspec

from milepost.harness.checks.hearing import AbnormalError, Hearing
from milepost.harness.checks.protocol import CheckKind, Finding
from milepost.harness.errors import HarnessError
from milepost.harness.sandboxes.sandbox import Command
from milepost.harness.sandboxes.whole import WholeSandbox
from milepost.harness.tasks.spec import CheckSpec
from milepost.harness.tasks.step import TEST_SCRIPT, Artifact, Verifier
from milepost.records.workspaces.tree import Kind, Tree, without

LOGS = "/logs/verifier"
EMPTY = 'for folder; do mkdir -p "$folder" && find "$folder" -mindepth 1 -delete; chmod 777 "$folder"; done'
FULL = 1 - 1e-6
MAX_REWARDS = 100
# A verifier that could not fetch its tools still writes a reward of 0, which would be held against every agent.
OFFLINE = re.compile(r"Could not resolve|Temporary failure (resolving|in name res)|Network is unreachable|EAI_AGAIN")
NOT_FOUND = re.compile(r": (command )?not found$", re.MULTILINE)


class VerifierCheck(CheckKind):
    layer, concern = "end-to-end", "function"

    def examine(self, spec: CheckSpec, hearing: Hearing) -> Finding:
        step, agents = hearing.exhibit.milestone.step, hearing.exhibit.live
        assert step
        assert isinstance(agents, WholeSandbox)
        verifier = step.verifier
        for hook in verifier.hooks:
            hearing.note(agents.run_as(hook.user, Command(["bash", "-c", hook.command], hook.seconds)).output)
        if not verifier.environment:
            try:
                return _verify(agents, verifier, spec, hearing)
            finally:
                tops = {f"/tests/{path.partition('/')[0]}" for path in (*hearing.check_files, "__pycache__")}
                agents.as_root(f'rm -rf -- "$@"; set -- {LOGS}; {EMPTY}', *tops)
        handed_over = {artifact: _take(agents, artifact) for artifact in verifier.artifacts}
        with hearing.open_sandbox(environment=verifier.environment) as own:
            assert isinstance(own, WholeSandbox)
            for artifact, tree in handed_over.items():
                _put(own, artifact, tree)
            return _verify(own, verifier, spec, hearing)


def _take(sandbox: WholeSandbox, artifact: Artifact) -> Tree:
    tree = sandbox.take([artifact.path])
    tree = without(tree, (path for path in tree if _is_excluded(path.removeprefix(artifact.path), artifact)))
    if any(entry.kind is Kind.SKIPPED for entry in tree.values()):
        raise AbnormalError(f"could not be given /{artifact.path}, which is too large")
    return tree


def _is_excluded(below: str, artifact: Artifact) -> bool:
    """As tar has it: a pattern may start at any folder."""
    path = f".{below}"
    tails = [path, *(path[at + 1 :] for at, char in enumerate(path) if char == "/")]
    return bool(below) and any(fnmatchcase(tail, pattern) for tail in tails for pattern in artifact.exclude)


def _put(sandbox: WholeSandbox, artifact: Artifact, tree: Tree) -> None:
    if artifact.path not in tree:
        return
    if tree[artifact.path].kind is Kind.FOLDER:
        sandbox.as_root(EMPTY, f"/{artifact.path}")
    else:
        sandbox.as_root('mkdir -p "${1%/*}/" && chmod 777 "${1%/*}/"', f"/{artifact.path}")
    sandbox.lay(tree, "/")


def _verify(sandbox: WholeSandbox, verifier: Verifier, spec: CheckSpec, hearing: Hearing) -> Finding:
    if hearing.check_files:
        sandbox.lay(hearing.check_files, "/tests")
    readied = sandbox.as_root(f"{EMPTY}; chmod +x /tests/{TEST_SCRIPT}", LOGS)
    if readied.status and verifier.environment:
        raise HarnessError(f"the verifier's image has no /tests/{TEST_SCRIPT}")
    script = f"/tests/{TEST_SCRIPT} >{LOGS}/test-stdout.txt 2>&1"
    ended = sandbox.run_as(verifier.user, Command(["bash", "-c", script], spec.seconds, env=verifier.env))
    hearing.note(output := sandbox.as_root(f"cat {LOGS}/test-stdout.txt").output)
    if ended.timed_out:
        raise AbnormalError(f"timed out after {spec.seconds:g} seconds")
    rewards = _rewards(sandbox)
    least = rewards.get("reward", min(rewards.values()))
    # A missing program may be the one that the agent was to make, and only a solution can tell.
    stumbled = OFFLINE.search(output) or (hearing.exhibit.milestone.solution.files and NOT_FOUND.search(output))
    return Finding(
        passed=least >= FULL,
        doubtful=least < FULL and bool(stumbled),
        score=least if 0 <= least <= 1 else None,
        figures={name[:100]: value for name, value in list(rewards.items())[:MAX_REWARDS]},
    )


def _rewards(sandbox: WholeSandbox) -> dict[str, float]:
    for name in ("reward.json", "reward.txt"):
        if (read := sandbox.as_root('test -f "$1" && head -c 60000 "$1"', f"{LOGS}/{name}")).status:
            continue
        try:
            is_json = name.endswith(".json")
            written = msgspec.json.decode(read.output, type=dict[str, float | bool]) if is_json else None
            rewards = {key: float(it) for key, it in ({"reward": read.output} if written is None else written).items()}
        except (ValueError, msgspec.DecodeError):
            rewards = {}
        if not rewards or not all(map(isfinite, rewards.values())):
            raise AbnormalError(f"wrote a {name} that does not hold finite numbers")
        return rewards
    raise AbnormalError("wrote no reward file")
