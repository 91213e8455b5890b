"""Runs an area's scripts against the submitted service."""

from milepost.tasks.kit.submission import LostError, Worker
from milepost.tasks.security_review.checks.scripts import BreachError, BrokenError, play


def failures(worker: Worker, scripts: dict[str, str], salt: str) -> dict[str, Exception]:
    """What went wrong, by script. Once the process is lost, every script counts as failed."""
    failed: dict[str, Exception] = {}
    for name, script in scripts.items():
        try:
            play(worker.ask, script, f"{salt}/{name}", strangers=name == "everyday")
        except (BrokenError, BreachError) as error:
            failed[name] = error
        except LostError as error:
            return dict.fromkeys(scripts, BrokenError(f"The service {error}."))
    return failed


def complaint(area: str, failed: dict[str, Exception]) -> str:
    """Says what broke, but never where a breach is: finding that is the task."""
    broken = [str(error) for error in failed.values() if isinstance(error, BrokenError)]
    return broken[0] if broken else f"A second look at {area} found that the policy can still be broken there."
