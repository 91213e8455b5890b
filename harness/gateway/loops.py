"""Notices an agent that keeps making the same calls and getting the same results."""

import re
from collections import defaultdict, deque

from milepost.harness.gateway.apis.api import Reply, Request

LONGEST_CYCLE = 4


class LoopWatch:
    """For one round."""

    def __init__(self, max_repeats: int, noise: str | None) -> None:
        self._max_repeats = max_repeats
        self._noise = noise
        self._turns: dict[str | None, deque[int]] = defaultdict(lambda: deque(maxlen=LONGEST_CYCLE * max_repeats))

    def is_looping(self, role: str | None, request: Request, reply: Reply) -> bool:
        results = tuple(re.sub(self._noise, "", one.text) if self._noise else one.text for one in request.results)
        # Without results, the same answer to different questions is no loop.
        question = tuple(part.fingerprint for part in request.parts)
        said = tuple((call.name, call.arguments) for call in reply.calls) or reply.text
        self._turns[role].append(hash((results or question, said)))
        turns = list(self._turns[role])
        return any(
            turns[-length * self._max_repeats :] == turns[-length:] * self._max_repeats
            for length in range(1, min(LONGEST_CYCLE, len(turns) // self._max_repeats) + 1)
        )
