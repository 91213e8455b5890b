"""Gets one reply from a model, through the gateway."""

from dataclasses import dataclass, replace

import msgspec

from milepost.harness.agents.llm.anthropic_messages import AnthropicMessages
from milepost.harness.agents.llm.openai_chat import OpenAIChat
from milepost.harness.agents.llm.openai_responses import OpenAIResponses
from milepost.harness.agents.llm.settings import Settings
from milepost.harness.agents.llm.turns import Ending, Reply
from milepost.harness.agents.llm.wire import Request, Wire
from milepost.harness.agents.protocol import Workbench
from milepost.harness.errors import ModelError, ProviderError
from milepost.harness.gateway.access import Route
from milepost.harness.gateway.failures import is_malformed_call, is_overflow, refusal_in
from milepost.harness.pricing import Usage


class TooLongError(Exception):
    """The provider says that the request does not fit the model's context window."""


class ImageRefusedError(Exception):
    """The provider turned down a request that brought new images. Servers share no words for why."""


class StaleReasoningError(Exception):
    """The provider can't decrypt reasoning that was sent back, as after a change to another organisation's key."""


def wire_for(route: Route, settings: Settings) -> Wire:
    """OpenAI's newer models take tools only by Responses, which many other servers lack."""
    settings = msgspec.structs.replace(settings, effort=settings.effort and settings.effort.lower())
    if route.endpoint.dialect == "anthropic":
        return AnthropicMessages(settings)
    api = settings.openai_api or ("responses" if route.endpoint.is_openais_own else "chat")
    return OpenAIResponses(settings) if api == "responses" else OpenAIChat(settings)


@dataclass
class Client:
    """Lives for one trial."""

    route: Route
    settings: Settings
    has_replied: bool = False

    def complete(self, request: Request, bench: Workbench, role: str | None) -> tuple[Reply, Usage | None]:
        wire = wire_for(self.route, self.settings)
        try:
            body = bench.call_model(self.route.name, wire.write(request), role=role)
            self.has_replied = True
            reply, metered = wire.reply(body), wire.api.read_reply(body)
            if reply.ending is Ending.COMPLETE and wire.api.is_cut_off(metered, request.max_output):
                reply = replace(reply, ending=Ending.CUT_OFF)
            return reply, metered.usage
        except msgspec.ValidationError as error:
            raise ProviderError(f"{self.route.name} gave a reply that makes no sense: {error}") from None
        except ModelError as error:
            if refusal_in(error.body):
                return Reply("", "", (), Ending.REFUSED, None), None
            if is_malformed_call(error.body):
                return Reply("", "", (), Ending.COMPLETE, None), None
            if "invalid_encrypted_content" in error.body:
                raise StaleReasoningError(str(error)) from None
            if isinstance(wire, OpenAIChat) and "/v1/responses" in error.body:
                raise ProviderError(f"{error} This model needs the setting openai_api=responses.") from None
            if not is_overflow(error.status, error.body):
                raise (ImageRefusedError if request.has_new_images else ProviderError)(str(error)) from None
            if not self.has_replied:  # there is no history to drop yet, so the window that we assumed is wrong
                raise ProviderError(f"{error} Set window= and max_output= to what it takes.") from None
            raise TooLongError(str(error)) from None
