"""Decides whether a request may go to a provider, and the most that it could cost there."""

from collections import defaultdict
from dataclasses import dataclass

from milepost.harness.gateway.access import Access, Route
from milepost.harness.gateway.apis import MESSAGES
from milepost.harness.gateway.apis.api import Api, Json, MalformedRequestError, Reply, Request
from milepost.harness.gateway.prompt_bound import PromptBound
from milepost.harness.gateway.traffic import Traffic
from milepost.harness.limits.allowance import Allowance, Quote
from milepost.harness.limits.ledger import Spend
from milepost.harness.pricing import Usage
from milepost.records.rates import Rates
from milepost.records.record import Tokens

USUAL_OUTPUT_CAP = 32_000
SHORTEST_USEFUL_REPLY = 256


class RefusedCallError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Admitted:
    route: Route
    request: Request
    prompt_tokens: int | None  # at most
    max_output: int | None  # the cap to send, if there is room for it


def usual_output_cap(window: int | None) -> int:
    return min(window // 8, USUAL_OUTPUT_CAP) if window else USUAL_OUTPUT_CAP


class Admission:
    """For one trial."""

    def __init__(self, access: Access, rates: Rates, allowance: Allowance) -> None:
        self._access = access
        self._rates = rates
        self._allowance = allowance
        self._bounds: dict[Route, PromptBound] = defaultdict(PromptBound)
        self._longest_reply = 0

    def admit(self, api: Api, body: Json, route: Route | None, in_its_place: Route | None = None) -> Admitted:
        try:
            request = api.read_request(body)
        except MalformedRequestError as error:
            raise RefusedCallError(400, f"a malformed request: {error}") from None
        route = route or self._route(api, request.model)
        route = in_its_place or route
        settings = self._access.settings
        for tool in request.hosted:
            if tool not in settings.hosted_tools:
                raise RefusedCallError(403, f"the hosted tool '{tool[:100]}', which is not in the agent's hosted_tools")
        if request.continues and not self._bounds[route].knows(request.continues):
            raise RefusedCallError(403, "an earlier response that is not one of this trial's")
        window = route.served.listed_window()
        prompt = self._bounds[route].of(request) or window
        if prompt is None and self._allowance.limits_spend:
            raise RefusedCallError(403, "a prompt whose tokens can't be bounded, such as a PDF, under a spending limit")
        if self._allowance.limits_dollars and route.served.most(1, 1, request.terms, self._rates) is None:
            why = route.served.price(
                Usage(Tokens(input=1, output=1, cache_write=1), request.terms, int(request.terms.cache_ttl == "1h")),
                self._rates,
            ).unknown_because
            raise RefusedCallError(403, f"a call that has no price, under a dollar limit ({why})")
        cap = min((cap for cap in (request.max_output, settings.max_output) if cap is not None), default=None)
        if cap is None and self._allowance.limits_spend:
            cap = usual_output_cap(window)
        return Admitted(route, request, prompt, None if cap is None else max(cap, request.least_output, 1))

    def most(self, call: Admitted, traffic: Traffic, max_output: int | None) -> tuple[float | None, int | None]:
        """Dollars and tokens, where each has a bound."""
        output = max_output or call.route.served.listed_window()
        if call.prompt_tokens is None or output is None:
            return None, None
        prompt = call.prompt_tokens + traffic.extra_prompt
        output = output * call.request.choices + traffic.extra_output
        return call.route.served.most(prompt, output, call.request.terms, self._rates), prompt + output

    def quote(self, call: Admitted, traffic: Traffic) -> Quote:
        def at(max_output: int) -> Spend:
            usd, tokens = self.most(call, traffic, max_output)
            return Spend(usd or 0, tokens or 0, steps=1)

        # A cap below replies already seen would likely pay for a prompt and get nothing whole for it.
        least = max(call.request.least_output, SHORTEST_USEFUL_REPLY, self._longest_reply + 1)
        return Quote(at, call.max_output or 0, least, max(least, traffic.longest_reply + 1))

    def learn(self, call: Admitted, max_output: int | None, reply: Reply, traffic: Traffic) -> bool:
        """Gives whether the provider counted more than the bounds allowed for."""
        self._bounds[call.route].learn(call.request, reply)
        if not reply.usage:
            return False
        output = reply.usage.tokens.output
        self._longest_reply = max(self._longest_reply, output // call.request.choices)
        traffic.longest_reply = max(traffic.longest_reply, self._longest_reply)
        known = traffic.extra_prompt, traffic.extra_output
        if call.prompt_tokens is not None and not call.request.hosted:
            traffic.extra_prompt = max(traffic.extra_prompt, reply.usage.prompt_tokens - call.prompt_tokens)
        if max_output:
            traffic.extra_output = max(traffic.extra_output, output - max_output * call.request.choices)
        return (traffic.extra_prompt, traffic.extra_output) != known

    def _route(self, api: Api, model: str) -> Route:
        named = [route for route in self._access.routes if model in (route.model, route.name)]
        for route in named:
            if (route.endpoint.dialect == "anthropic") == (api is MESSAGES):
                return route
        if named:
            raise RefusedCallError(403, f"{named[0].name} by the {api.name} API, which its provider does not speak")
        raise RefusedCallError(403, f"the model '{model[:100]}', which is not the agent's or in its other_models")
