"""The providers' APIs that the gateway serves."""

from milepost.harness.gateway.apis.api import Api
from milepost.harness.gateway.apis.chat import ChatCompletions
from milepost.harness.gateway.apis.messages import Messages
from milepost.harness.gateway.apis.responses import Responses

CHAT: Api = ChatCompletions()
RESPONSES: Api = Responses()
MESSAGES: Api = Messages()
