"""Reaches the user's scheduler, or starts one on this machine."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import ceil

import dask
from distributed import Client, LocalCluster, Security
from distributed.comm.core import connect as dial

from milepost.harness.cluster import LOCAL, is_local
from milepost.harness.owner import Owner
from milepost.records.errors import InputError

CONNECT_SECONDS = 15
MAX_LOCAL_WORKERS = 256
# Or Ctrl-C would reach the workers before they had saved their trials' work.
_LEAVE_THE_TERMINAL = "import os\nos.setpgid(0, 0)\n"


@contextmanager
def connect(address: str, jobs: int | None, owner: Owner) -> Iterator[Client]:
    """Dask's own settings, such as those for TLS, hold for a scheduler of the user's."""
    for name in ("distributed", "distributed.client"):  # whatever matters is told as a note or an error
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        scheduler = stack.enter_context(_start(address, jobs, owner)) if is_local(address) else address
        try:
            if isinstance(scheduler, str):
                asyncio.run(_knock(scheduler))
            client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"--cluster {address}: no scheduler answers ({error.__cause__ or error}). "
                f"Give its address, such as tls://HOST:8786, or {LOCAL}N to start N workers here."
            ) from None
        yield stack.enter_context(client)


async def _knock(address: str) -> None:
    """A client that can't connect takes half a minute to give up, and prints a traceback."""
    await (await dial(address, CONNECT_SECONDS, **Security().get_connection_args("client"))).close()


@contextmanager
def _start(address: str, jobs: int | None, owner: Owner) -> Iterator[LocalCluster]:
    number = address[len(LOCAL) :]
    if not (number.isdecimal() and 1 <= (workers := int(number[:10])) <= MAX_LOCAL_WORKERS):
        raise InputError(f"--cluster {address}: write {LOCAL}N, with from 1 to {MAX_LOCAL_WORKERS} workers.")
    settings = {"distributed.scheduler.allowed-failures": 0, "distributed.worker.profile.enabled": False}
    with (
        owner.temporary_folder() as scratch,
        dask.config.set(settings | {"temporary-directory": scratch}),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=ceil((jobs or workers) / workers),
            host="127.0.0.1",
            # A worker runs whatever it is sent, so the machine's other users must not reach it.
            security=True,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            preload=[_LEAVE_THE_TERMINAL],
        ) as cluster,
    ):
        yield cluster
