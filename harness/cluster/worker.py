"""The functions that Dask calls on a worker."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from milepost.harness.cluster.desk import Desk
from milepost.harness.cluster.line import Line
from milepost.harness.cluster.outpost import Order, Outpost
from milepost.harness.ending import Ending
from milepost.harness.leftovers import Swept, sweep_machine
from milepost.harness.owner import Owner

_OUTPOSTS: dict[str, Outpost] = {}  # by the coordinator's inbox
_OPENING = threading.Lock()


@dataclass(frozen=True)
class Survey:
    sandbox: str
    isolated: bool
    description: str
    warnings: list[str]


def survey(owner: Owner, sandbox: str, inbox: str, errand: str) -> Survey:
    with closing(Line(inbox, errand)) as line:
        outpost = _outpost(line, owner, sandbox, inbox)
        return Survey(outpost.backend.name, outpost.backend.isolated, outpost.backend.describe(), outpost.warnings)


def sit(owner: Owner, sandbox: str, order: Order, inbox: str, errand: str) -> Ending:
    with closing(Line(inbox, errand)) as line:
        return _outpost(line, owner, sandbox, inbox).sit(line, order)


# Dask runs these two on the worker's own event loop, which must not wait.
async def leave(inbox: str) -> Swept:
    return await asyncio.to_thread(_close, lambda theirs, outpost: theirs == inbox)


async def sweep(owner: Owner, sandbox: str | None, inbox: str) -> Swept:
    abandoned = await asyncio.to_thread(_close, lambda theirs, outpost: theirs != inbox and outpost.owner == owner)
    return abandoned + await asyncio.to_thread(sweep_machine, owner, sandbox)


def _close(is_chosen: Callable[[str, Outpost], bool]) -> Swept:
    with _OPENING:
        chosen = [_OUTPOSTS.pop(inbox) for inbox, outpost in list(_OUTPOSTS.items()) if is_chosen(inbox, outpost)]
    for outpost in chosen:
        outpost.close()
    return Swept(folders=len(chosen))


def _outpost(line: Line, owner: Owner, sandbox: str, inbox: str) -> Outpost:
    line.call(Desk.greet)
    with _OPENING:
        if inbox not in _OUTPOSTS:
            _OUTPOSTS[inbox] = Outpost(line, owner, sandbox)
        return _OUTPOSTS[inbox]
