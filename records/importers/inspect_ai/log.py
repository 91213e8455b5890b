"""Opens an Inspect log: one JSON file, or a ZIP of them."""

import lzma
import sys
import zlib
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from milepost.records.errors import InputError
from milepost.records.importers.documents import Name, Quantity, Whole, parse, shaped
from milepost.records.importers.source import JSON_MEGABYTES, read_text

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_WHAT = "an Inspect log"
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, ZstdError, EOFError, RuntimeError, OSError, ValueError)
MAX_PLANNED = 1_000_000

SampleId = int | Annotated[str, Meta(max_length=1000)]


class Usage(Struct):
    input_tokens: Whole = 0  # the cached ones left out
    output_tokens: Whole = 0
    input_tokens_cache_read: Whole | None = None
    input_tokens_cache_write: Whole | None = None
    reasoning_tokens: Whole | None = None
    total_cost: Quantity | None = None


class Score(Struct):
    value: Any


class Trouble(Struct):
    message: str


class Limit(Struct):
    type: str


class Sample(Struct):
    id: SampleId
    epoch: Whole
    input: Any = None
    target: Any = None
    scores: dict[str, Score] | None = None
    model_usage: dict[str, Usage] = {}
    started_at: datetime | None = None
    total_time: Quantity | None = None
    error: Trouble | None = None
    limit: Limit | None = None
    invalidation: Any = None


class Dataset(Struct, frozen=True):
    sample_ids: tuple[SampleId, ...] | None = None


class Config(Struct, frozen=True):
    epochs: Annotated[int, Meta(ge=1, le=MAX_PLANNED)] | None = None


class Eval(Struct):
    task: Name
    task_id: str  # the same in each retry
    model: Name
    created: datetime
    task_version: int | str = 0
    task_args: Any = None
    model_base_url: Any = None
    model_args: Any = None
    model_roles: Any = None
    model_generate_config: Any = None
    dataset: Dataset = Dataset()
    config: Config = Config()


class Metric(Struct):
    value: float | None = None


class Published(Struct):
    name: str
    scorer: str | None = None
    reducer: str | None = None
    metrics: dict[str, Metric] = {}


class Results(Struct):
    scores: list[Published] = []


class Step(Struct):
    solver: str
    params: Any = None


class Plan(Struct, frozen=True):
    steps: tuple[Step, ...] = ()


class Log(Struct):
    eval: Eval
    plan: Plan = Plan()
    results: Results | None = None
    samples: list[Sample] | None = None


def read_log(path: Path, *, named: bool) -> Log | None:
    """None for other JSON in a folder of logs. A file that was `named` must be a log."""
    if path.suffix.lower() == ".eval" or zipfile.is_zipfile(path):
        try:
            with zipfile.ZipFile(path) as archive:
                return _read_archive(archive, path)
        except _DAMAGE as error:
            raise InputError(f"{path}: not {_WHAT} ({error}). Check --from, and that the file is whole.") from None
    document = parse(read_text(path), path)
    return shaped(document, Log, path, _WHAT) if named or (isinstance(document, dict) and "eval" in document) else None


def _read_archive(archive: zipfile.ZipFile, path: Path) -> Log:
    def member(name: str) -> object:
        if archive.getinfo(name).file_size > JSON_MEGABYTES * 10**6:
            raise InputError(f"{path}: {name} is larger than {JSON_MEGABYTES} MB. Drop that sample from the log.")
        with archive.open(name) as file:
            return parse(file.read(JSON_MEGABYTES * 10**6), f"{path}, {name}")

    names = dict.fromkeys(archive.namelist())  # of a name that repeats, the archive gives the last
    if not (header := next((name for name in ("header.json", "_journal/start.json") if name in names), None)):
        raise InputError(f"{path}: not {_WHAT} (it has no header). Check --from.")
    log = shaped(member(header), Log, path, _WHAT)
    samples = (name for name in names if name.startswith("samples/") and name.endswith(".json"))
    log.samples = [shaped(member(name), Sample, f"{path}, {name}", "a sample") for name in samples]
    return log
