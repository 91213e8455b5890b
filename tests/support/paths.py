"""Where the tests' files are."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
SAMPLES = REPOSITORY / "tests" / "samples"
PUBLIC = REPOSITORY.parent / "shared/data"
