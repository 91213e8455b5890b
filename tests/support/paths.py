"""Where the tests' files are."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
SAMPLES = REPOSITORY / "tests" / "samples"
TERMINAL_BENCH = REPOSITORY.parent / "shared/data/terminal-bench/trial_token_usage.csv"
