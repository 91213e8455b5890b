"""The submission's side of the pipe. A handler that waits for the platform may be asked to run another meanwhile."""

import json
import sys
from typing import Any

_runtime: dict[str, Any] = {}
_releases: dict[int, Any] = {}
_pipes = sys.modules["__main__"]  # the worker's own loop, which is idle while a handler runs


def handle(request: list[Any]) -> list[Any]:
    kind, *rest = request
    try:
        if kind == "runtime":
            exec(rest[0], _runtime)
        elif kind == "load":
            _releases[rest[0]] = _runtime["Release"](rest[1])
        else:
            reply = _releases[rest[0]].run(*rest[1:], _send)
            return ["done", json.loads(json.dumps(reply))]
    except BaseException as error:
        return ["raised", type(error).__name__]
    return ["done", None]


def _send(*operation: Any) -> Any:
    outgoing = ["platform", list(operation)]
    while True:
        _pipes.replies.write(json.dumps(outgoing) + "\n")
        _pipes.replies.flush()
        incoming = json.loads(_pipes.requests.readline())
        if incoming[0] == "answer":
            return incoming[1]
        outgoing = handle(incoming)
