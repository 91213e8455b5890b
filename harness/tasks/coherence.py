"""The rules of `task.toml` that a schema can't state: those between its parts."""

from pathlib import Path

from msgspec.structs import replace

from milepost.harness.checks import CHECK_KINDS
from milepost.harness.tasks.spec import CheckSpec, MilestoneSpec, TaskSpec
from milepost.records.errors import suggest
from milepost.records.settings_files import Place, field_error

MAX_PATTERN = 1000  # as for a check's paths. fnmatch can take time by the square of a pattern's length


def order_of_play(path: Path, spec: TaskSpec) -> list[MilestoneSpec]:
    """The milestones in the file's order, as far as their dependencies allow, with their checks' defaults filled in.

    It raises if the task is incoherent.
    """
    _check_names(path, spec)
    _check_patterns(path, spec)
    _check_environment(path, spec)
    waiting = dict(enumerate(spec.milestones))
    needs = [set(milestone.depends_on) for milestone in spec.milestones]
    played: dict[str, MilestoneSpec] = {}
    in_force: set[str] = set()
    while waiting:
        index = next((index for index in waiting if not needs[index]), None)
        if index is None:
            stuck = ", ".join(milestone.id for milestone in waiting.values())
            raise field_error(path, ["milestones"], f"depends_on forms a cycle among {stuck}. Remove one dependency.")
        milestone = waiting.pop(index)
        for retired in milestone.retires:
            if retired not in in_force:
                problem = f"'{retired}' is not an earlier check in force. {suggest(retired, sorted(in_force))}"
                raise field_error(path, ["milestones", index, "retires"], problem)
        for number, check in enumerate(milestone.checks):
            _check_check(path, ["milestones", index, "checks", number], check, list(played))
        if all(CHECK_KINDS[check.kind].model_judged for check in milestone.checks):
            problem = "a milestone may not rest on a rubric alone. Add a check of another kind, such as structure."
            raise field_error(path, ["milestones", index, "checks"], problem)
        for others in needs:
            others.discard(milestone.id)
        in_force -= set(milestone.retires)
        in_force |= {f"{milestone.id}/{check.name}" for check in milestone.checks}
        played[milestone.id] = replace(milestone, checks=tuple(map(_with_defaults, milestone.checks)))
    return list(played.values())


def _with_defaults(check: CheckSpec) -> CheckSpec:
    kind = CHECK_KINDS[check.kind]
    return replace(check, layer=check.layer or kind.layer, concern=check.concern or kind.concern)


def _check_names(path: Path, spec: TaskSpec) -> None:
    ids = [milestone.id for milestone in spec.milestones]
    _check_unique(path, ["milestones"], "id", ids)
    _check_unique(path, ["figures"], "name", [figure.name for figure in spec.figures])
    mentions: list[tuple[Place, str | None]] = []
    for index, milestone in enumerate(spec.milestones):
        _check_unique(path, ["milestones", index, "checks"], "name", [check.name for check in milestone.checks])
        mentions += [(["milestones", index, "depends_on"], other) for other in milestone.depends_on]
    for table, rules in (("answers", spec.answers), ("approvals", spec.approvals)):
        mentions += [([table, index, "milestone"], rule.milestone) for index, rule in enumerate(rules)]
    known = set(ids)
    for place, mentioned in mentions:
        if mentioned and mentioned not in known:
            raise field_error(path, place, f"there is no milestone '{mentioned}'. {suggest(mentioned, ids)}")


def _check_patterns(path: Path, spec: TaskSpec) -> None:
    lists: list[tuple[Place, tuple[str, ...]]] = [(["verbatim"], spec.verbatim)]
    lists += [(["milestones", at, "allowed_paths"], it.allowed_paths or ()) for at, it in enumerate(spec.milestones)]
    for place, patterns in lists:
        if any(len(pattern) > MAX_PATTERN for pattern in patterns):
            raise field_error(path, place, f"has a pattern that is too long. Shorten it to {MAX_PATTERN:,}.")


def _check_unique(path: Path, place: Place, key: str, names: list[str]) -> None:
    first: dict[str, int] = {}
    for index, name in enumerate(names):
        if first.setdefault(name.casefold(), index) != index:
            raise field_error(path, [*place, index, key], f"'{name}' is used twice. Rename one.")


def _check_check(path: Path, place: Place, check: CheckSpec, earlier: list[str]) -> None:
    kind = CHECK_KINDS[check.kind]
    own, unset = (*kind.required, *kind.optional), CheckSpec(name=check.name, kind=check.kind)
    for key in (key for other in CHECK_KINDS.values() for key in (*other.required, *other.optional)):
        if key not in own and getattr(check, key) != getattr(unset, key):
            problem = f"a {check.kind} check has no such key. Remove it, or use one of: {', '.join(own)}."
            raise field_error(path, [*place, key], problem)
    for key in kind.required:
        if getattr(check, key) in (getattr(unset, key), {}):
            raise field_error(path, [*place, key], f"missing. A {check.kind} check needs it.")
    for key, problem in kind.misuses(check):
        raise field_error(path, [*place, key], problem)
    for wanted in check.checkpoints:
        if wanted not in earlier:
            problem = f"'{wanted}' is not an earlier milestone. {suggest(wanted, earlier)}"
            raise field_error(path, [*place, "checkpoints"], problem)


def _check_environment(path: Path, spec: TaskSpec) -> None:
    environment = spec.environment
    if environment.image and environment.packages:
        raise field_error(path, ["environment", "packages"], "can't be used with 'image'. Install them in the image.")
    if environment.recipe and environment.recipe.has_dockerfile and (environment.image or environment.packages):
        key = "image" if environment.image else "packages"
        raise field_error(path, ["environment", key], "can't be used with environment/Dockerfile. Say it there.")
    if environment.disk_mb and environment.disk_mb > environment.memory_mb / 3:
        problem = f"files are held in memory, so this needs memory_mb = {3 * environment.disk_mb} or more."
        raise field_error(path, ["environment", "disk_mb"], problem)
