"""An upper bound on a prompt's tokens, before the provider has counted them.

A token a byte always holds, but is several times too high. So a prompt that shares most of its parts with one that
was counted is taken as that count, and a token a byte for the rest.
"""

from collections import Counter, deque
from collections.abc import Iterable

from milepost.harness.gateway.apis.api import Part, Reply, Request

PROVIDERS_OWN_TOKENS = 1000  # its chat template, and what it says about tools
FRAME_TOKENS = 16  # around each part
REMEMBERED = 8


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
        bounds = [_beyond(request.parts, seen, tokens) for seen, tokens in [(Counter[int](), 0), *self._counted]]
        least = min((bound for bound in bounds if bound is not None), default=None)
        return None if least is None or earlier is None else least + earlier + PROVIDERS_OWN_TOKENS

    def learn(self, request: Request, reply: Reply) -> None:
        if reply.id:
            self._held[reply.id] = reply.usage.tokens.total if reply.usage else None
        if reply.usage and not request.continues:
            self._counted.append((Counter(part.fingerprint for part in request.parts), reply.usage.prompt_tokens))


def _beyond(parts: Iterable[Part], seen: Counter[int], tokens: int) -> int | None:
    left = dict(seen)
    for part in parts:
        if left.get(part.fingerprint):
            left[part.fingerprint] -= 1
        elif part.most_tokens is None:
            return None
        else:
            tokens += part.most_tokens + FRAME_TOKENS
    return tokens
