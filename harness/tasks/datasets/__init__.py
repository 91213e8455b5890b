"""Tasks that come as rows, through Hugging Face's `datasets`."""

from pathlib import Path

HUB = "hf:"
SUITE_FILE = "tasks.parquet"
SUFFIXES = (".json", ".jsonl", ".parquet")


def split_target(target: str) -> tuple[str, list[str]]:
    """The source, and the patterns after its `#`."""
    source, _, patterns = (target, "", "") if Path(target).exists() else target.partition("#")
    return source, [pattern.strip() for pattern in patterns.split(",") if pattern.strip()]


def names_rows(target: str) -> bool:
    path = Path(source := split_target(target)[0])
    return (
        source.startswith(HUB) or (path / SUITE_FILE).is_file() or (path.suffix.lower() in SUFFIXES and path.is_file())
    )
