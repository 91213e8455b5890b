"""What a failed request means: wait and try again, tell the agent, or stop the run."""

import math
import random
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz

from milepost.harness.gateway.endpoint import Endpoint

LONGEST_WAIT = 900
BLOCKED = "misalignment_policy_violation"  # a refusal of the whole conversation, which OpenAI says not to try again
_OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|prompt is too long|input is too long|maximum prompt length"
    r"|exceeds the maximum number of tokens|request_too_large",
    re.IGNORECASE,
)
_MALFORMED_CALL = re.compile(r"tool_use_failed|failed to parse tool call|error parsing tool call", re.IGNORECASE)
_REFUSAL = re.compile(
    rf"content_policy_violation|content_filter|invalid_prompt|cyber_policy|bio_policy|{BLOCKED}", re.IGNORECASE
)
# An error inside a reply has no status. These types and codes would have had a 400.
_BAD_REQUEST = re.compile(
    r'"(type|code)":"(invalid_request_error|invalid_encrypted_content|data_residency_mismatch|(\w+_)?image(_\w+)?)"'
    r'|"code":400\b'
)
_PASSING = re.compile(r"rate_limit|overloaded|server_error")  # whatever type it comes with
_WANTS_NEWER_CAP = re.compile(r"max_tokens\W+ is not supported.*max_completion_tokens")
_NO_IMAGES = "image input is not supported"  # which llama.cpp says with status 500
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit[ _]balance|billing_error|billing_hard_limit|api usage limits|key limit exceeded"
    r"|spend_limit_exceeded|organization_usage_limit_exceeded",
    re.IGNORECASE,
)


def is_overflow(status: int | None, body: str) -> bool:
    # Some providers answer 413 to a request that is too large for the account's rate limit, not for the model.
    if "rate_limit" in body:
        return False
    return status == 413 or (status in (None, 400, 422, 500) and bool(_OVERFLOW.search(body)))


def is_malformed_call(body: str) -> bool:
    """Some servers answer with an error where the model wrote a call that they can't parse."""
    return bool(_MALFORMED_CALL.search(body))


def refusal_in(body: str) -> str | None:
    """The category, where a provider's error is a refusal of the content."""
    found = _REFUSAL.search(body)
    return found[0].lower() if found else None


@dataclass(frozen=True)
class Failure:
    """A request that brought no whole reply."""

    body: str  # with no key in it
    status: int | None = None  # None where the connection or the reply itself broke
    headers: Mapping[str, str] = field(default_factory=dict)
    arrived: bool = True
    after_output: bool = False  # the model had begun its reply

    @property
    def may_be_billed(self) -> bool:
        if self.after_output or is_malformed_call(self.body):
            return True
        return self.arrived and self.status is None and not (self.is_out_of_credit or self.is_the_requests_fault)

    @property
    def wants_newer_cap(self) -> bool:
        return self.status == 400 and bool(_WANTS_NEWER_CAP.search(self.body))

    @property
    def is_out_of_credit(self) -> bool:
        return self.status == 402 or bool(_NO_CREDIT.search(self.body))

    @property
    def is_shut_out(self) -> bool:
        """Whether the key or the model's name could be to blame."""
        return self.status in (403, 404) and not refusal_in(self.body)

    def stops_the_run(self, *, has_answered: bool) -> bool:
        """Whether every trial would meet the same. Once a model has answered, a 403 or 404 is about one request."""
        wrong_place = self.is_shut_out or (self.status is not None and (self.status == 405 or 300 <= self.status < 400))
        return self.is_out_of_credit or self.status in (401, 407) or (wrong_place and not has_answered)

    @property
    def is_the_requests_fault(self) -> bool:
        if (
            is_overflow(self.status, self.body)
            or is_malformed_call(self.body)
            or _NO_IMAGES in self.body
            or refusal_in(self.body)
        ):
            return True
        if self.status is None:
            return bool(_BAD_REQUEST.search(self.body)) and not _PASSING.search(self.body)
        return self.status < 500 and self.status not in (408, 409, 429)

    def wait(self, earlier_retries: int) -> float | None:
        """Seconds before the next try, or None where waiting will not help."""
        if self.headers.get("x-should-retry") == "false":
            return None
        asked = _retry_after(self.headers)
        if asked is None:
            # Jitter keeps parallel trials from coming back together.
            return min(2.0 ** min(earlier_retries, 6), 60) * random.uniform(1, 1.25)
        return asked if asked <= LONGEST_WAIT else None

    def describe(self, endpoint: Endpoint) -> str:
        """The failure and its remedy."""
        said = " ".join(self.body.split())[:400]
        what = "gave no usable answer" if self.status is None else f"answered {self.status}"
        return f"{endpoint.host} {what} ({said}). {self._remedy(endpoint)}"

    def _remedy(self, endpoint: Endpoint) -> str:
        if self.is_out_of_credit:
            return "The account's quota is spent: add credit."
        if refusal_in(self.body):
            return "The provider refused the content: see the trial's transcript."
        if self.status is None or self.status < 400 or self.status in (405, 407):
            return f"Check the server, and {endpoint.url_setting}."
        if self.status in (401, 403):
            return f"Check {endpoint.key_variable}, and that the key may use this model."
        if self.status == 404:
            return f"Check the model's name, and {endpoint.url_setting}."
        if self.status in (400, 422):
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
