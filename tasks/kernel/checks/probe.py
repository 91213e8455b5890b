"""The hidden user program: the scenarios of data/probes/, compiled once and started once for each."""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

from milepost.tasks.kernel.checks.abi import WORD_MASK, Abi
from milepost.tasks.kernel.checks.executable import from_elf
from milepost.tasks.kernel.checks.history import History
from milepost.tasks.kernel.checks.jobs import Job
from milepost.tasks.kernel.checks.machine import compile_to

SCENARIO = re.compile(r'^SCENARIO\((\w+), "(.*?)", "(.*?)"\) \{$.*?^\}$', re.MULTILINE | re.DOTALL)
SYMPTOM = re.compile(r'"([A-Za-z][^"]* [^"]*\.)"\)')
FILE_SYMPTOM = "A file call gave a wrong result."


class Probe:
    def __init__(self, abi: Abi, sources: dict[str, str], tested: list[str], history: History | None) -> None:
        """Of the milestones in `sources` that are not `tested`, only the helpers are kept."""
        self._abi = abi
        self._history = history
        parts = [text if name in tested else SCENARIO.sub("", text) for name, text in sources.items()]
        self._text = "\n".join(parts)
        self._scenarios: list[tuple[str, str, str]] = SCENARIO.findall(self._text)

    def jobs(self, script: str, chance: Random, tag: str, key: int, folder: Path) -> Iterator[Job]:
        cases: list[tuple[str, str, str, list[str]]] = [
            (f"{name}()", ending, symptom, []) for name, ending, symptom in self._scenarios
        ]
        steps = self._history.steps if self._history else []
        lines = [f"step {it:08x}" for it in self._history.digests] if self._history else []
        for start in range(0, len(steps), 24):
            end = min(start + 24, len(steps))
            cases.append((f"take_steps({start}, {end})", "exit 0", FILE_SYMPTOM, lines[start:end]))
        if not cases:
            return
        switch = "".join(f"case {index}: return {it[0]};" for index, it in enumerate(cases))
        head = f'#define TAG "{tag}"\n#define KEY {key}u\n#define STEPS {",".join(steps)}\n#line 1\n'
        program = self._compile(
            f"{head}{self._text}\nvoid run_scenario(u32 n) {{ switch (n) {{ {switch} }} }}", script, folder
        )
        for index, (_, ending, symptom, said) in enumerate(cases):
            name, nonce = f"job{chance.getrandbits(24):x}", chance.getrandbits(32)
            expected = [*said, f"passed {nonce * key & WORD_MASK:08x}", f"end {name} {ending}"]
            yield Job(f"run {name} {index} {nonce}", program, expected, symptom)

    def symptom(self, said: str) -> str | None:
        """What a line such as `failed 0000002a` stands for."""
        match = re.fullmatch(r"failed ([0-9a-f]{8})", said)
        number = int(match[1], 16) if match else 0
        found = SYMPTOM.search("".join(self._text.split("\n")[number - 1 : number]))
        return found[1] if found else None

    def _compile(self, text: str, script: str, folder: Path) -> bytes:
        (folder / "probe.c").write_text(text)
        (folder / "probe.ld").write_text(script)
        outcome = compile_to("probe", "probe.ld", ["probe.c"], str(folder))
        if outcome.status != 0:
            raise RuntimeError(f"the probe did not compile: {outcome.output}")
        return from_elf(self._abi, (folder / "probe").read_bytes())
