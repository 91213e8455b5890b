"""An upper bound on a prompt's tokens, before the provider has counted them.

A token a byte always holds, but is several times too high. So a prompt that shares most of its parts with one that
was counted is taken as that count, and a token a byte for the rest.
"""

from collections import Counter, deque
from collections.abc import Mapping

from milepost.harness.gateway.apis.api import Reply, Request

PROVIDERS_OWN_TOKENS = 1000  # its chat template, and what it says about tools
FRAME_TOKENS = 16  # around each part
REMEMBERED = 6


class PromptBound:
    """For one trial's calls to one model."""

    def __init__(self) -> None:
        self._counted: deque[tuple[Counter[int], int]] = deque(maxlen=REMEMBERED)
        self._held: dict[
            str, int | None
        ] = {}  # replies that the provider may keep, and their tokens with their prompts

    def knows(self, reply: str) -> bool:
        return reply in self._held

    def of(self, request: Request) -> int | None:
        earlier = self._held[request.continues] if request.continues else 0
        parts = Counter(part.fingerprint for part in request.parts)
        sizes = {part.fingerprint: part.most_tokens for part in request.parts}
        bounds = [_beyond(parts, sizes, seen, tokens) for seen, tokens in [(Counter[int](), 0), *self._counted]]
        least = min((bound for bound in bounds if bound is not None), default=None)
        return None if least is None or earlier is None else least + earlier + PROVIDERS_OWN_TOKENS

    def learn(self, request: Request, reply: Reply) -> None:
        if reply.id:
            self._held[reply.id] = reply.usage.tokens.total if reply.usage else None
        if reply.usage and not request.continues:
            self._counted.append((Counter(part.fingerprint for part in request.parts), reply.usage.prompt_tokens))


def _beyond(parts: Counter[int], sizes: Mapping[int, int | None], seen: Counter[int], tokens: int) -> int | None:
    for fingerprint, times in parts.items() - seen.items():
        if (new := times - seen[fingerprint]) > 0:
            if (size := sizes[fingerprint]) is None:
                return None
            tokens += new * (size + FRAME_TOKENS)
    return tokens
