"""Turns a Harbor task's folder into a `Task`, with a milestone for each step."""

import re
from collections.abc import Iterator, Mapping
from itertools import dropwhile
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import replace

from milepost.harness.sandboxes.protocol import Container, Environment, Probe
from milepost.harness.tasks.files import TASK_FILE, TaskFiles, read_prose
from milepost.harness.tasks.harbor import settings as written
from milepost.harness.tasks.harbor.files import uploaded
from milepost.harness.tasks.harbor.support import COMPOSE_FILE, HOST_VARIABLE, is_cut_off, refuse_unsupported
from milepost.harness.tasks.recipes import recipe_in
from milepost.harness.tasks.spec import CheckSpec, Limits, MilestoneSpec, TaskSpec
from milepost.harness.tasks.step import TEST_SCRIPT, Artifact, Hook, Step, Verifier
from milepost.harness.tasks.task import SOLVE_SCRIPT, Check, Milestone, Solution, Task
from milepost.records.errors import InputError
from milepost.records.settings_files import field_error
from milepost.records.workspaces.store import Store
from milepost.records.workspaces.tree import Tree, overlay

CANARY_LINE = re.compile(r"(?=.*canary)(?:<!--.*-->|#.*)", re.IGNORECASE)
ARTIFACTS = "/logs/artifacts"
OFFLINE = (
    "asks for the network, and runs without it. Tests that download their tools can't pass. "
    "To grant it, add --network bridge."
)
DEFAULTS = "takes variables from the host, and gets their defaults instead."
POOLED_TIME = "has a time limit for each step. They are added up into one for the whole trial."


def load_harbor_task(folder: Path, store: Store, network: str | None) -> Task:
    """`network` is the engine's network for a task that asks for one."""
    return _Loader(folder, store, network).task()


class _Loader:
    def __init__(self, folder: Path, store: Store, network: str | None) -> None:
        self._folder = folder
        self._granted = network
        self._settings, self._written = written.read(folder / TASK_FILE)
        refuse_unsupported(folder, self._settings, network)
        self._files = TaskFiles(folder, store, verbatim=(), foreign=True)
        self._warnings: dict[str, None] = {}
        single = written.Step(name="task", verifier=replace(self._settings.verifier, collect=[]))
        self._steps = self._settings.steps or [single]

    def task(self) -> Task:
        settings = self._settings
        environment = self._agents_environment()
        milestones = tuple(self._milestones())
        times = [step.agent.timeout_sec or settings.agent.timeout_sec for step in self._steps]
        self._warn(POOLED_TIME, len(times) > 1 and any(times))
        spec = TaskSpec(
            schema_version=1,
            id=settings.task.name if settings.task else self._folder.resolve().name,
            human_minutes=settings.expert_minutes,
            environment=environment,
            # As in Harbor, a verifier runs once, since it may leave its answers in the agent's container.
            limits=Limits(
                seconds=sum(time or Limits().seconds for time in times),
                correction_rounds=0,
                max_repairs=Limits().max_repairs * all(it.solution.files for it in milestones),
            ),
            milestones=tuple(MilestoneSpec(id=it.id, checks=(it.checks[0].spec,)) for it in milestones),
        )
        places = [environment, *(it.step.verifier.environment for it in milestones if it.step)]
        built = [(it.recipe and it.recipe.digest, bool(it.container and it.container.network)) for it in places if it]
        described = [spec.id, self._written, [it.instruction for it in milestones], built]
        digest = self._files.digest(msgspec.json.encode(described, order="sorted"))
        return Task(spec, self._folder, digest, {}, milestones, tuple(self._warnings))

    def _milestones(self) -> Iterator[Milestone]:
        names: set[str] = set()
        for index, step in enumerate(self._steps):
            name = re.sub(r"[^A-Za-z0-9_-]+", "-", step.name).strip("-_")[:100] or f"step-{index + 1}"
            if name.casefold() in names:
                raise field_error(self._folder / TASK_FILE, ["steps", index, "name"], "is too like another. Rename it.")
            names.add(name.casefold())
            yield self._milestone(name, step, first=index == 0)

    def _milestone(self, name: str, step: written.Step, *, first: bool) -> Milestone:
        home = f"steps/{step.name}/" if self._settings.steps else ""
        solution = f"{home}solution" if (self._folder / home / "solution").is_dir() else "solution"
        solution_files = uploaded(self._folder, self._files, solution)
        verifier, tests = self._verifier(step, home)
        check = CheckSpec(
            name="verifier", kind="verifier", seconds=step.verifier.timeout_sec, layer="end-to-end", concern="function"
        )
        own_files = self._files.tree(f"{home}workdir") if home else {}
        return Milestone(
            id=name,
            instruction=self._instruction(self._folder / home / "instruction.md"),
            hint=None,
            allowed_paths=None,
            reveal={},
            checks=(Check(name, check, tests),),
            solution=Solution(solution, solution_files if SOLVE_SCRIPT in solution_files else {}),
            near_misses={},
            alternatives={},
            shortcuts={},
            step=Step(
                files=overlay(self._loose_files() if first else {}, own_files),
                sets_up="setup.sh" in own_files,
                probe=_probe(step.healthcheck),
                solution_env=self._resolved(self._settings.solution.env),
                verifier=verifier,
            ),
        )

    def _instruction(self, path: Path) -> str:
        lines = (read_prose(path) or "").splitlines()
        if not (text := "\n".join(dropwhile(lambda line: CANARY_LINE.fullmatch(line.strip()), lines)).strip()):
            raise InputError(f"{path}: missing or empty. Write what the agent is to do.")
        return text

    def _verifier(self, step: written.Step, home: str) -> tuple[Verifier, Tree]:
        """With the tests to upload."""
        usual = self._settings.verifier
        environment, has_tests = self._verifiers_environment(step, home) if self._is_separate(step) else (None, False)
        tests: Tree = {}
        for folder in () if has_tests else dict.fromkeys(["tests", f"{home}tests"]):
            tests = overlay(tests, uploaded(self._folder, self._files, folder))
        if not has_tests and TEST_SCRIPT not in tests:
            raise InputError(f"{self._folder / home / 'tests' / TEST_SCRIPT}: missing or ignored. Add the verifier.")
        artifacts = [
            Artifact(_from_root(it)) if isinstance(it, str) else Artifact(_from_root(it.source), tuple(it.exclude))
            for it in (ARTIFACTS, *self._settings.artifacts, *step.artifacts)
        ]
        hooks = [Hook(it.command, it.timeout_sec, _name(it.user)) for it in (*usual.collect, *step.verifier.collect)]
        return Verifier(
            user=_name(step.verifier.user, usual.user),
            env=self._resolved(usual.env | step.verifier.env),
            environment=environment,
            artifacts=tuple({it.path: it for it in artifacts}.values()),
            hooks=tuple(hooks),
        ), tests

    def _is_separate(self, step: written.Step) -> bool:
        return (step.verifier.mode or self._settings.verifier.mode) == "separate"

    def _agents_environment(self) -> Environment:
        settings, place = self._settings, self._settings.environment
        modes = {step.agent.network_mode or settings.agent.network_mode or place.network for step in self._steps}
        modes |= {self._verifiers_network(step, place) for step in self._steps if not self._is_separate(step)}
        user = _name(self._steps[0].agent.user, settings.agent.user)
        return self._environment(place, "environment", place.docker_image, modes, user)

    def _verifiers_environment(self, step: written.Step, home: str) -> tuple[Environment, bool]:
        """With whether its image has the tests in it."""
        own, usual, agents = step.verifier.environment, self._settings.verifier.environment, self._settings.environment
        place = own or usual or agents
        modes = {self._verifiers_network(step, place)}
        for candidate, folder in ((own, f"{home}tests"), (usual, "tests")):
            if (image := candidate and candidate.docker_image) or (self._folder / folder / "Dockerfile").is_file():
                return self._environment(place, folder, image or None, modes), True
        if self._loose_files():
            problem = "a separate verifier that shares loose files in environment/ is not supported. Add a Dockerfile."
            raise field_error(self._folder / TASK_FILE, ["verifier", "environment_mode"], problem)
        return self._environment(place, "environment", agents.docker_image, modes), False

    def _verifiers_network(self, step: written.Step, place: written.Place) -> written.NetworkMode:
        return step.verifier.network_mode or self._settings.verifier.network_mode or place.network

    def _environment(
        self,
        place: written.Place,
        folder: str,
        image: str | None,
        modes: set[written.NetworkMode],
        user: str | None = None,
    ) -> Environment:
        recipe = None if image else recipe_in(self._folder / folder)
        if not (image or recipe):
            raise InputError(f"{self._folder / folder / 'Dockerfile'}: missing. Add it, or set a docker_image.")
        if is_cut_off(self._folder / folder / COMPOSE_FILE):
            modes = {"no-network"}
        if self._granted and len(modes) > 1:
            problem = "a network that changes from phase to phase is not supported with --network."
            raise field_error(self._folder / TASK_FILE, ["network_mode"], f"{problem} Leave the option out.")
        online = modes != {"no-network"}
        self._warn(OFFLINE, online and not self._granted)
        container = Container(
            workdir=place.workdir,
            user=user,
            env=tuple(self._resolved(place.env).items()),
            network=self._granted if online else None,
            probe=_probe(place.healthcheck),
        )
        usual = Environment()
        return Environment(
            image=image,
            recipe=recipe,
            container=container,
            cpus=place.cpus or usual.cpus,
            memory_mb=max(place.megabytes or usual.memory_mb, 64),
            disk_mb=2048,  # bounds only what is saved: the files are on the engine's disk
            processes=8192,
        )

    def _loose_files(self) -> Tree:
        """Beside a ready-made image, these go into the working folder."""
        builds = any((self._folder / "environment" / name).exists() for name in ("Dockerfile", COMPOSE_FILE))
        return {} if builds else self._files.tree("environment")

    def _resolved(self, env: Mapping[str, str]) -> dict[str, str]:
        defaults = {name: found[2] for name, value in env.items() if (found := HOST_VARIABLE.fullmatch(value))}
        self._warn(DEFAULTS, bool(defaults))
        return {**env, **defaults}

    def _warn(self, text: str, due: bool) -> None:
        self._warnings |= {text: None} if due else {}


def _probe(check: written.Healthcheck | None) -> Probe | None:
    if not check:
        return None
    return Probe(
        argv=("bash", "-c", check.command),
        seconds=check.timeout_sec,
        interval=check.interval_sec,
        tries=check.retries,
        grace_seconds=check.start_period_sec,
        grace_interval=check.start_interval_sec,
    )


def _name(*users: str | int | None) -> str | None:
    return next((str(user) for user in users if user is not None), None)


def _from_root(path: str) -> str:
    return PurePosixPath("/", path).as_posix().lstrip("/")
