"""What a failed request means: shrink it, wait and try again, or give up."""

import math
import random
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

from milepost.harness.agents.llm.endpoint import Endpoint
from milepost.harness.agents.llm.wire import StatusError, TransportError

Failure = StatusError | TransportError

LONGEST_WAIT = 900
_OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|prompt is too long|input is too long|maximum prompt length"
    r"|exceeds the maximum number of tokens|request_too_large",
    re.IGNORECASE,
)
_MALFORMED_CALL = re.compile(r"tool_use_failed|failed to parse tool call|error parsing tool call", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|billing_error", re.IGNORECASE)


def is_overflow(failure: Failure) -> bool:
    # Some providers answer 413 to a request that is too large for the account's rate limit, not for the model.
    if isinstance(failure, TransportError) or "rate_limit" in failure.body:
        return False
    return failure.status == 413 or (failure.status in (400, 422, 500) and bool(_OVERFLOW.search(failure.body)))


def is_malformed_call(failure: Failure) -> bool:
    """Some servers answer with an error where the model wrote a call that they can't parse."""
    return isinstance(failure, StatusError) and bool(_MALFORMED_CALL.search(failure.body))


def wait_before_retry(failure: Failure, earlier_retries: int) -> float | None:
    """Seconds to wait, or None where waiting will not help."""
    # Jitter keeps parallel trials from coming back together.
    backoff = min(2.0 ** min(earlier_retries, 6), 60) * random.uniform(1, 1.25)
    if isinstance(failure, TransportError):
        return backoff
    passing = failure.status in (408, 409, 429) or failure.status >= 500
    if not passing or _NO_CREDIT.search(failure.body) or failure.headers.get("x-should-retry") == "false":
        return None
    asked = _retry_after(failure.headers)
    if asked is None:
        return backoff
    return asked if asked <= LONGEST_WAIT else None


def describe(failure: Failure, endpoint: Endpoint) -> str:
    """The failure and its remedy, with no key in it."""
    if isinstance(failure, TransportError):
        said = endpoint.redact(str(failure))[:400]
        return f"{endpoint.host} gave no usable answer ({said}). Check the server, and {endpoint.url_variable}."
    said = " ".join(endpoint.redact(failure.body).split())[:400]
    return f"{endpoint.host} answered {failure.status} ({said}). {_remedy(failure, endpoint)}"


def _remedy(failure: StatusError, endpoint: Endpoint) -> str:
    if failure.status == 402 or _NO_CREDIT.search(failure.body):
        return "The account's quota is spent: add credit."
    if failure.status in (401, 403):
        return f"Check {endpoint.key_variable}, and that the key may use this model."
    if failure.status == 404:
        return f"Check the model's name, and {endpoint.url_variable}."
    if failure.status in (400, 422):
        return "Check the agent's settings, and that the model can call tools."
    return "Try again later, or with fewer --jobs."


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            seconds = float(headers[name]) / per_second
        except (KeyError, ValueError):
            continue
        if math.isfinite(seconds) and seconds >= 0:
            return seconds
    try:
        date = parsedate_tz(headers.get("retry-after", ""))
        return max(0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None
