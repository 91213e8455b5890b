"""Loads rows from a file or the Hub, and writes each as a task's folder."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import datasets
from datasets.exceptions import DatasetsError

from milepost.harness.tasks.datasets import HUB, SUITE_FILE, split_target, suite, swe_bench
from milepost.records.errors import InputError, suggest

Row = Mapping[str, Any]


def unpack(target: str, scratch: Path) -> list[Path]:
    source, patterns = split_target(target)
    scratch.mkdir(parents=True)
    with _reading(source):
        table = _load(source, scratch / "cache")
    reader = suite if "files" in table.column_names else swe_bench
    spelt = {name.casefold(): name for name in table.column_names}
    if missing := [name for name in reader.COLUMNS if name.casefold() not in spelt]:
        raise InputError(f"{source}: has no column {', '.join(missing)}. Give SWE-bench's rows, or an exported suite.")
    with _reading(source):
        names = [str(name) for name in table[spelt[reader.COLUMNS[0]]]]
    for pattern in (it for it in patterns if not any(fnmatchcase(name, it) for name in names)):
        raise InputError(f"{source}: no row is named like '{pattern}'. {suggest(pattern, names[:20])}")
    chosen = [at for at, name in enumerate(names) if not patterns or any(fnmatchcase(name, it) for it in patterns)]
    if not chosen:
        raise InputError(f"{source}: has no rows. Name another file or split.")
    write_tasks = suite.write_tasks if reader is suite else swe_bench.write_tasks
    return write_tasks(source, _folded(source, table.select(chosen)), scratch)


def _folded(source: str, rows: Iterable[Row]) -> Iterator[Row]:
    with _reading(source):
        yield from ({name.casefold(): value for name, value in row.items()} for row in rows)


@contextmanager
def _reading(source: str) -> Iterator[None]:
    """A value is decoded only when it is asked for, so a file that has loaded can still prove damaged."""
    try:
        yield
    except (DatasetsError, OSError, ValueError, TypeError, OverflowError, StopIteration) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:300] or "it is empty"
        raise InputError(f"{source}: could not be loaded as a dataset: {cause}. Check its name and form.") from None


def _load(source: str, cache: Path) -> Any:
    datasets.disable_progress_bars()
    datasets.logging.set_verbosity(datasets.logging.CRITICAL)
    # Each would call a host that the user did not name.
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = datasets.config.USE_PARQUET_EXPORT = False
    if source.startswith(HUB):
        return _from_hub(*source.removeprefix(HUB).partition(":")[::2])
    path = Path(source) / SUITE_FILE if Path(source).is_dir() else Path(source)
    # A link under a plain name, since `datasets` takes a path for a pattern.
    (plain := cache.with_name(f"rows{path.suffix.lower()}")).symlink_to(path.resolve())
    read = datasets.Dataset.from_parquet if plain.suffix == ".parquet" else datasets.Dataset.from_json
    return read(str(plain), cache_dir=str(cache))


def _from_hub(name: str, split: str) -> Any:
    if split:
        return datasets.load_dataset(name, split=split)
    splits = datasets.get_dataset_split_names(name)
    if len(splits) > 1 and "test" not in splits:
        raise InputError(f"{HUB}{name}: has several splits. Add one, as in {HUB}{name}:{splits[0]}.")
    return datasets.load_dataset(name, split="test" if "test" in splits else splits[0])
