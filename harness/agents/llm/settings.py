"""What may follow `PROVIDER/MODEL`, as `,NAME=VALUE`."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta

from milepost.harness.agents.spec import Spec
from milepost.harness.gateway.access import GatewaySettings, Route


class Settings(GatewaySettings, frozen=True, kw_only=True):
    window: Annotated[int, Meta(ge=2048, le=10**9)] | None = None
    effort: str | None = None
    thinking: str | None = None
    openai_api: Literal["chat", "responses"] | None = None

    def check_against(self, spec: Spec, routes: Iterable[Route]) -> None:
        dialects = {route.endpoint.dialect for route in routes}
        if self.thinking and "anthropic" not in dialects:
            raise spec.error("thinking is a setting for anthropic models. Use effort instead.")
        if self.openai_api and "openai" not in dialects:
            raise spec.error("openai_api is a setting for openai models. Leave it out.")
