"""Runs trials on Dask workers. The coordinator holds the run's folder and its limits; a worker holds the keys."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from milepost.harness.owner import Owner
from milepost.records.errors import InputError

if TYPE_CHECKING:
    from milepost.harness.cluster.coordinator import Cluster

LOCAL = "local:"


def is_local(address: str) -> bool:
    return address.lower().startswith(LOCAL)


@contextmanager
def open_cluster(address: str, jobs: int | None, owner: Owner, note: Callable[[str], None]) -> Iterator["Cluster"]:
    if not all(map(find_spec, ("distributed", "cryptography"))):
        raise InputError("--cluster needs Dask. In Milepost's source, run `pip install '.[cluster]'`.")
    from milepost.harness.cluster.connection import connect
    from milepost.harness.cluster.coordinator import Cluster
    from milepost.harness.cluster.errands import Errands

    with (
        connect(address, jobs, owner) as client,
        Errands(client, note) as errands,
        closing(Cluster(client, errands, owner, note)) as cluster,
    ):
        yield cluster
