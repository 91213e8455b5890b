"""What may follow `PROVIDER/MODEL`, as `,NAME=VALUE`."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta

from milepost.harness.agents.spec import Spec
from milepost.harness.gateway.access import GatewaySettings, Route


class Settings(GatewaySettings, frozen=True, kw_only=True):
    window: Annotated[int, Meta(ge=2048, le=10**9)] | None = None
    effort: str | None = None
    thinking: str | None = None

    def check_against(self, spec: Spec, routes: Iterable[Route]) -> None:
        if self.thinking and not any(route.endpoint.dialect == "anthropic" for route in routes):
            raise spec.error("thinking is a setting for anthropic models. Use effort instead.")
