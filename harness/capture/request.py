"""What the user chose for a capture."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

TEST_PATHS = (
    *(f"**/{folder}" for folder in ("test", "tests", "testdata", "fixtures", "__tests__", "__fixtures__", "__mocks__")),
    *("spec", "**/__snapshots__", "**/*_spec.rb"),
    *("**/test_*.py", "**/tests.py", "**/conftest.py", "**/*_test.*", "**/*.test.*", "**/*.spec.*", "test.js"),
    *("pytest.ini", "tox.ini", ".mocharc.*", "jest.config.*", "vitest.config.*"),
)


@dataclass(frozen=True)
class Request:
    repository: Path
    start: str
    end: str
    test: str
    out: Path
    test_paths: Sequence[str] = TEST_PATHS
    tags: bool = False
    setup: str | None = None
    dockerfile: Path | None = None
    packages: Sequence[str] = ()
    repeats: int = 3
    seconds: float = 600
    model: str | None = None
    sandbox: str = "auto"
    jobs: int | None = None
