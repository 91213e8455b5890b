"""Stands in for the gateway, and gives a program the replies that it had before."""

from collections.abc import Sequence

import msgspec
from aiohttp import web

from milepost.harness.gateway.server import MAX_REQUEST_BYTES, ROUTES
from milepost.records.events import ModelCalled
from milepost.records.workspaces.store import Store


class Asked(msgspec.Struct):
    model: str = ""
    stream: bool | None = None


class Replies:
    """A request gets the oldest unused reply of its model and form. Prompts hold times, so can't be matched."""

    def __init__(self, calls: Sequence[ModelCalled], store: Store, models: Sequence[str]) -> None:
        self.unanswered = 0
        self._store = store
        self._models = [name.partition("/")[2] for name in models]
        self._unused = [
            (call.model, not next(store.chunks(call.reply), b"").lstrip().startswith(b"{"), call.reply)
            for call in sorted(calls, key=lambda call: call.request)
            if call.reply
        ]
        self.recorded = len(self._unused)

    @property
    def unused(self) -> int:
        return len(self._unused)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.method == "HEAD":
            return web.Response()
        if (request.method, request.path) == ("GET", "/v1/models"):
            listed = [{"id": name, "object": "model"} for name in self._models]
            return web.json_response({"object": "list", "data": listed, "has_more": False})
        if request.method != "POST" or request.path not in ROUTES:
            return _refusal(request, 404, "This is not a model call.")
        if request.headers.get("expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        try:
            asked = msgspec.json.decode(await request.clone(client_max_size=MAX_REQUEST_BYTES).read(), type=Asked)
        except (ValueError, RecursionError):
            return _refusal(request, 400, "The request is malformed.")
        if asked.model not in self._models and asked.model.partition("/")[2] not in self._models:
            return _refusal(request, 403, "The model is not the agent's.")  # as the gateway did
        for each in self._unused:
            model, streamed, digest = each
            if asked.model in (model, model.partition("/")[2]) and streamed == bool(asked.stream):
                self._unused.remove(each)
                kind = "text/event-stream" if streamed else "application/json"
                return web.Response(body=self._store.read(digest), content_type=kind)
        self.unanswered += 1
        return _refusal(request, 400, "The recording has no more replies.")


def _refusal(request: web.BaseRequest, status: int, why: str) -> web.Response:
    api = ROUTES.get(request.path, ROUTES["/v1/chat/completions"])
    return web.json_response(api.error(status, why), status=status, headers={"x-should-retry": "false"})
