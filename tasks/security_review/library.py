"""The flaws that can be planted, as `data/flaws/` and `data/pull_requests.toml` describe them."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True, kw_only=True)
class Flaw:
    """It is open unless one of its `sites` is switched on in the code, or the core keeps all of its `conventions`."""

    id: str
    routes: Sequence[str]  # any of them counts as finding it
    probe: str
    sites: Sequence[str] = ()  # the first is the reference's patch
    conventions: Sequence[str] = ()
    masked_by: str | None = None  # a flaw that, while open, also lets this one's probe through

    def closed_by_core(self, conventions: frozenset[str]) -> bool:
        return bool(self.conventions) and conventions.issuperset(self.conventions)


@dataclass(frozen=True, kw_only=True)
class PullRequest(Flaw):
    title: str
    description: str


@dataclass(frozen=True)
class Area:
    name: str
    flaws: tuple[Flaw, ...]
    everyday: str  # holds whatever is planted
    together: str = ""  # holds once every flaw is closed


def _area(path: Path) -> Area:
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    flaws = tuple(Flaw(id=name, **it) for name, it in table.pop("flaws", {}).items())
    return Area(path.stem, flaws, **table)


CORE = _area(DATA / "flaws/core.toml")
AREAS = {path.stem: _area(path) for path in sorted(DATA.glob("flaws/*.toml")) if path.stem != CORE.name}
PULL_REQUESTS = tuple(
    PullRequest(id=name, **it)
    for name, it in tomllib.loads((DATA / "pull_requests.toml").read_text(encoding="utf-8")).items()
)
FLAWS = (*(flaw for area in AREAS.values() for flaw in area.flaws), *PULL_REQUESTS)
CONVENTIONS = sorted({name for flaw in FLAWS for name in flaw.conventions})
SWITCHES = (*CONVENTIONS, *(site for flaw in FLAWS for site in flaw.sites))
