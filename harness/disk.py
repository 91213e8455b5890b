"""Stops a run at the first write that fails."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from milepost.harness.errors import WritingStoppedError


class Disk:
    """After one failed write it takes no more, so the run is left as kill -9 would leave it.

    Else a smaller write could still get through, such as the verdict on an agent whom the failure had tripped.
    """

    def __init__(self, on_failure: Callable[[str], None] = lambda reason: None) -> None:
        self.failure: str | None = None
        self._on_failure = on_failure

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self.failure:
            raise WritingStoppedError(self.failure)
        try:
            yield
        except OSError as error:
            raise self.fail_by(error) from None

    def fail_by(self, error: OSError) -> WritingStoppedError:
        return self.fail(f"a file could not be written ({error.strerror}). Free some space, or put the cause right")

    def fail(self, reason: str) -> WritingStoppedError:
        self.failure = self.failure or reason
        self._on_failure(self.failure)
        return WritingStoppedError(self.failure)
