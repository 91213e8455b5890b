"""Finds the objects that a trial's files name. It takes bare JSON of any shape, as an audit must."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from milepost.records.run_folder import CHECKPOINTS, EVENTS_FILE

Json = dict[str, Any]
_FIELDS = {"command_ran": ("stdin", "output"), "model_called": ("reply",), "task_tool_called": ("result",)}


def objects_of(trial: Path) -> set[str]:
    lines = (trial / EVENTS_FILE).read_bytes().splitlines() if (trial / EVENTS_FILE).is_file() else []
    saved = (json_object(path.read_bytes()) for path in (trial / CHECKPOINTS).glob("*.json"))
    return set().union(*map(objects_in_line, map(json_object, lines)), *map(objects_in_checkpoint, saved))


def objects_in_line(line: Json) -> Iterator[str]:
    event = event_in(line)
    named = [line.get("original"), *(event.get(field) for field in _FIELDS.get(str(event.get("type")), ()))]
    return (name for name in named if isinstance(name, str))


def objects_in_checkpoint(checkpoint: Json) -> Iterator[str]:
    changed = checkpoint.get("changed")
    for entry in changed.values() if isinstance(changed, dict) else ():
        match entry:
            case ["file", str(content), *_]:
                yield content


def event_in(line: Json) -> Json:
    event = line.get("event")
    return event if isinstance(event, dict) else {}


def json_object(data: bytes) -> Json:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
