"""A classifier or a judge: a model that works for the harness, through the gateway like any other."""

from dataclasses import dataclass

from milepost.harness.errors import ModelError, ProviderError
from milepost.harness.gateway.access import Route
from milepost.harness.gateway.failures import refusal_in
from milepost.harness.gateway.port import Port

MAX_OUTPUT = 4096


@dataclass(frozen=True)
class ModelConsultant:
    port: Port
    route: Route
    role: str

    @property
    def model(self) -> str:
        return self.route.name

    def consult(self, instructions: str, text: str) -> str:
        from milepost.harness.gateway.apis import CHAT, MESSAGES

        said = {"role": "user", "content": text.encode(errors="replace").decode()}
        if anthropic := self.route.endpoint.dialect == "anthropic":
            request = {"system": instructions, "messages": [said], "max_tokens": MAX_OUTPUT}
        else:
            request = {
                "messages": [{"role": "system", "content": instructions}, said],
                "max_completion_tokens": MAX_OUTPUT,
            }
        try:
            return (MESSAGES if anthropic else CHAT).read_reply(self.port.call(self.model, request, self.role)).text
        except ModelError as error:
            if refusal_in(error.body):
                return ""
            raise ProviderError(f"the {self.role}: {error}") from None
