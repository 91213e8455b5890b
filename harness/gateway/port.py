"""A trial's way to the gateway, from the trial's own threads."""

import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from milepost.harness.errors import HarnessError, ProviderError
from milepost.harness.gateway.access import Access
from milepost.harness.gateway.on_demand import GatewayOnDemand
from milepost.harness.journal import Journal
from milepost.harness.limits.allowance import Allowance
from milepost.harness.sandboxes.result import CommandResult

if TYPE_CHECKING:
    from milepost.harness.gateway.guard import Guard
    from milepost.harness.gateway.meter import Meter
    from milepost.harness.gateway.server import Handler

# The executor picks the port. The keys are only there because clients insist on one.
PRELUDE = (
    'export OPENAI_BASE_URL="$MILEPOST_GATEWAY/v1" ANTHROPIC_BASE_URL="$MILEPOST_GATEWAY" '
    "OPENAI_API_KEY=milepost-gateway ANTHROPIC_API_KEY=milepost-gateway; "
)


class Port:
    def __init__(
        self, gateway: GatewayOnDemand, access: Access, allowance: Allowance, journal: Journal, guard: "Guard | None"
    ) -> None:
        self._gateway = gateway
        self._access = access
        self._allowance = allowance
        self._journal = journal
        self._guard = guard
        self._lock = threading.Lock()
        self._meter: Meter | None = None

    def call(self, model: str, request: Mapping[str, Any], role: str | None) -> dict[str, Any]:
        meter = self._open_meter()
        from milepost.harness.gateway.apis import CHAT, MESSAGES, RESPONSES
        from milepost.harness.gateway.meter import Call
        from milepost.harness.gateway.upstream import decode

        route = next((route for route in self._access.routes if model in (route.name, route.model)), None)
        api = MESSAGES if route and route.endpoint.dialect == "anthropic" else RESPONSES if "input" in request else CHAT
        body = {key: value for key, value in request.items() if key not in ("stream", "stream_options")}
        body["model"] = route.model if route else model
        incoming = meter.gateway.run(meter.call(Call(api, body, route, role)))
        self._allowance.check_own()  # a reply that came too late is paid for, but not acted on
        return decode(b"".join(incoming.chunks))

    @contextmanager
    def opened(self, serve: "Handler | None") -> Iterator[tuple[str, Callable[[], socket.socket] | None]]:
        """Gives the shell text that points a program at the gateway, and a way to connect to it."""
        if not (serve or self._access.routes):
            yield "", None
            return
        meter = self._open_meter()
        from milepost.harness.gateway.server import Front, serving

        with serving(meter.gateway, serve or Front(meter).handle) as connect:
            yield PRELUDE, connect
        self.close_round()

    def close_round(self) -> None:
        """Waits for calls that the agent left in flight, to learn what they cost."""
        if self._meter:
            with self._allowance.clock.set(running=False):
                self._meter.gateway.run(self._meter.close_round())

    def account_for(self, ending: CommandResult) -> None:
        """Raises if a program ended badly through no fault of the model's, since that is not a result."""
        if not (ending.status and self._meter and self._access.routes):
            return
        self._allowance.check_own()
        if self._meter.recovery.providers_fault:
            raise ProviderError(self._meter.recovery.providers_fault)
        if not self._meter.recovery.has_answered:
            cause = self._meter.recovery.last_complaint or ending.output.strip()[-400:]
            raise HarnessError(
                f"the agent's program ended with status {ending.status} before its model had replied: {cause}"
            )

    def _open_meter(self) -> "Meter":
        with self._lock, self._allowance.clock.waiting():  # loading the gateway is not the agent's time
            from milepost.harness.gateway.meter import Meter

            self._meter = self._meter or Meter(
                self._gateway.get(), self._access, self._allowance, self._journal, self._guard
            )
            return self._meter
