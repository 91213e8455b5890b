"""Runs submitted code in another process. Seal the check first."""

import json
import os
import time
from typing import Any, Self

from milepost.tasks.kit.sealing import Child, read_some, write_all

LONGEST_REPLY = 16 << 20

# The driver's source comes over the pipe, so that it is in no file and on no command line.
_BOOT = """
import json, sys
requests, replies = open(int(sys.argv[1]), encoding="utf-8"), open(int(sys.argv[2]), "w", encoding="utf-8")
driver = {"__name__": "driver"}
exec(compile(json.loads(requests.readline()), "<driver>", "exec"), driver)
for line in requests:
    print(json.dumps(driver["handle"](json.loads(line))), file=replies, flush=True)
"""


class LostError(Exception):
    """The submission's process gave no usable reply. The text completes "your code …"."""


class Worker:
    """A Python process in the working folder that answers each request by the driver's `handle(request)`.

    Submitted code can read and change the driver, so give it nothing secret and trust no reply. It should catch what
    the submission raises. It starts with no workspace and no site packages on `sys.path`, unless `site` is set.
    """

    def __init__(self, driver: str, *, site: bool = False) -> None:
        (their_requests, self._requests), (self._replies, their_replies) = os.pipe(), os.pipe()
        flags = ["-P", "-s", "-B", *([] if site else ["-S"])]
        theirs = [their_requests, their_replies]
        self._child = Child([*flags, "-c", _BOOT, *map(str, theirs)], keep=theirs)
        os.set_blocking(self._requests, False)
        self._unsent = json.dumps(driver) + "\n"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ask(self, request: object, seconds: float = 30) -> Any:
        """Plain data goes both ways. `seconds` is only for hangs. After `LostError`, start another worker."""
        deadline = time.monotonic() + seconds
        line, self._unsent = f"{self._unsent}{json.dumps(request)}\n", ""
        reply = bytearray()
        try:
            write_all(self._requests, line.encode(), deadline)
            while not reply.endswith(b"\n"):
                reply += read_some(self._replies, deadline)
                if len(reply) > LONGEST_REPLY:
                    raise LostError(f"returned more than {LONGEST_REPLY >> 20} MB")
            return json.loads(reply)
        except TimeoutError:
            raise LostError(f"did not finish in {seconds:g} seconds") from None
        except (EOFError, BrokenPipeError):
            raise LostError("ended its process") from None
        except (ValueError, RecursionError):
            raise LostError("wrote over the reply") from None

    def close(self) -> None:
        self._child.kill()
        os.close(self._requests)
        os.close(self._replies)
