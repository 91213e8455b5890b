"""What may follow `PROVIDER/MODEL`, as `,NAME=VALUE`."""

from typing import Annotated

from msgspec import Meta

from milepost.harness.gateway.access import GatewaySettings


class Settings(GatewaySettings, frozen=True, kw_only=True):
    window: Annotated[int, Meta(ge=2048, le=10**9)] | None = None
    effort: str | None = None
    thinking: str | None = None
