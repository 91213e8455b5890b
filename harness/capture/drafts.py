"""Drafts a milestone's instruction from its commit messages, and from what its tests use."""

import re
from collections.abc import Sequence
from textwrap import indent

from milepost.tasks.kit.interfaces import Needs

MARK = "<!-- DRAFT: made from {}. Check that it says all that the tests need, then delete this line. -->"
TRAILER = re.compile(
    r"^([\w-]+-by|Change-Id|Cc): .*\n?|^(\(cherry picked from|See merge request) .*\n?", re.IGNORECASE | re.MULTILINE
)
MERGE = re.compile(r"\AMerge (pull request|branch|remote-tracking|tag) .*\n*")
MAX_MESSAGES = 50
MAX_MESSAGE = 4000
CLOSING = "Hidden tests judge the change. What worked before must go on working, unless this says otherwise."


def draft(messages: Sequence[str], needs: Needs) -> str:
    cleaned = (MERGE.sub("", TRAILER.sub("", message)).strip()[:MAX_MESSAGE] for message in messages)
    said = list(dict.fromkeys(filter(None, cleaned)))
    # The last commit is the one that turned the tests, so it is never cut.
    items = [f"- {indent(message, '  ').lstrip()}" for message in said[-MAX_MESSAGES:]]
    parts = [MARK.format("commit messages"), "Make these changes to the project:", "\n".join(items)]
    return "\n\n".join(filter(None, [*parts, needs.to_markdown(), CLOSING])) + "\n"
