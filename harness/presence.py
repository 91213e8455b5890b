"""How another terminal learns that a run is going, and stops it. It signals itself, so no other process is hit."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from milepost.harness.hatch import Hatch, dial, hear, tell
from milepost.records.errors import InputError
from milepost.records.run_folder import PRESENCE_FILE

ANSWER_SECONDS = 10
STOP_SECONDS = 60


@contextmanager
def present(run: Path) -> Iterator[None]:
    since = datetime.now(UTC)
    first = threading.Lock()

    def serve(request: str, connection: socket.socket) -> None:
        tell(connection, since)
        if request == "look":
            connection.close()
            return
        connection.detach()  # it closes as the process ends, which is what the caller waits for
        if first.acquire(blocking=False):  # a second signal would cut the clearing up short
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    with closing(Hatch(run, run / PRESENCE_FILE, Literal["look", "stop"], serve)):
        yield


def running_since(run: Path) -> datetime | None:
    """When the process that is running it took it up."""
    with _reaching(run), dial(run / PRESENCE_FILE, "look", ANSWER_SECONDS) as line:
        return hear(line, datetime)
    return None


def stop(run: Path) -> bool:
    """Returns once its process has ended. Gives whether there was one."""
    with _reaching(run), dial(run / PRESENCE_FILE, "stop", STOP_SECONDS) as line:
        with suppress(ConnectionError):
            while line.recv(4096):
                pass
        return True
    return False


@contextmanager
def _reaching(run: Path) -> Iterator[None]:
    """Passes over a run that nobody is running."""
    try:
        yield
    except PermissionError:
        raise InputError(f"{run}: another user is running it, and only they can reach it.") from None
    except TimeoutError:
        raise InputError(f"{run}: its process does not answer. If it was suspended, bring it back with `fg`.") from None
    except (OSError, ValueError):
        pass
