"""Makes correct and faulty controllers from their sources."""

from functools import lru_cache
from typing import Any

Call = tuple[str, *tuple[str | int, ...]]


class Controllers:
    """`cores` hold timers and all that is left to a vendor. Faulty controllers use the first."""

    def __init__(self, cores: list[str], machines: dict[str, str]) -> None:
        self.cores = cores
        self.machines = machines

    def correct(self, core: int) -> Any:
        return self._assemble(self.cores[core], self.machines)

    def faulty(self, machine: str, old: str, new: str) -> Any:
        return self._assemble(self.cores[0], self.machines | {machine: self.machines[machine].replace(old, new)})

    def _assemble(self, core: str, machines: dict[str, str]) -> Any:
        part = _define(self.cores[0])["Part"]
        return _define(core)["Post"]([_define(source, part)[name.title()] for name, source in machines.items()])


@lru_cache(maxsize=1024)
def _define(source: str, part: type | None = None) -> dict[str, Any]:
    names = {"Part": part}
    exec(source, names)
    return names
