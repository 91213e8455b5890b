"""JSON Schemas of the stored formats, for readers in other languages. They are made from the types."""

import json
from pathlib import Path

import msgspec

from milepost.records.events import LoggedEvent, TranscriptEntry
from milepost.records.plan import Plan
from milepost.records.record import Record

FOLDER = Path(__file__).parent
FORMATS = {"run": Plan, "record": Record, "event": LoggedEvent, "transcript": TranscriptEntry}


def schema_files() -> dict[Path, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        FOLDER / f"{name}.schema.json": json.dumps(dialect | msgspec.json.schema(kind), indent=2) + "\n"
        for name, kind in FORMATS.items()
    }
