"""The gateway as a program in a sandbox sees it: the providers' own HTTP APIs."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec
from aiohttp import web

from milepost.harness.errors import ModelError
from milepost.harness.gateway.apis import CHAT, MESSAGES, RESPONSES
from milepost.harness.gateway.apis.api import Api, Json
from milepost.harness.gateway.gateway import Gateway
from milepost.harness.gateway.meter import Call, Meter
from milepost.harness.gateway.upstream import Incoming
from milepost.harness.limits.allowance import HALTS

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

MAX_REQUEST_BYTES = 64 * 1024**2
ROUTES = {"/v1/chat/completions": CHAT, "/v1/responses": RESPONSES, "/v1/messages": MESSAGES}
_PASSED_ON = ("anthropic-version", "anthropic-beta", "openai-beta", "user-agent")
_FINAL = {"x-should-retry": "false"}  # the gateway has done any retrying that could help


@contextmanager
def serving(gateway: Gateway, handler: Handler) -> Iterator[Callable[[], socket.socket]]:
    """Gives a way to connect. Nothing listens on the host, so a connection can only be this trial's."""

    async def start() -> web.Server:
        return web.Server(handler, handler_cancellation=True, access_log=None)

    async def accept(connection: socket.socket) -> None:
        await asyncio.get_running_loop().connect_accepted_socket(server, connection)

    async def hang_up() -> None:
        for connection in server.connections:
            connection.force_close()
        await server.shutdown(0.1)

    def connect() -> socket.socket:
        ours, theirs = socket.socketpair()
        gateway.run(accept(ours))
        return theirs

    server = gateway.run(start())
    try:
        yield connect
    finally:
        gateway.run(hang_up())


class Front:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        api = ROUTES.get(request.path) if request.method == "POST" else None
        dialect = api or (MESSAGES if "anthropic-version" in request.headers else CHAT)
        try:
            if api:
                return await self._relay(request, api, await self._body(request))
            if (request.method, request.path) == ("GET", "/v1/models"):
                return web.json_response(self._models())
            if request.method == "HEAD":  # programs check that the line is up
                return web.Response()
            raise self._meter.recovery.refuse(
                404, f"{request.method[:20]} {request.path[:100]}, which is not a model call"
            )
        except ModelError as error:
            if error.body:
                return web.Response(
                    status=error.status, text=error.body, content_type="application/json", headers=_FINAL
                )
            return web.json_response(dialect.error(error.status, str(error)), status=error.status, headers=_FINAL)
        except HALTS:  # the cause may name the provider's host, and the program is about to be ended
            return web.json_response(dialect.error(402, "Milepost has stopped this agent."), status=402, headers=_FINAL)

    async def _body(self, request: web.BaseRequest) -> Json:
        if request.headers.get("expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        try:
            return msgspec.json.decode(await request.clone(client_max_size=MAX_REQUEST_BYTES).read(), type=Json)
        except web.HTTPRequestEntityTooLarge:
            raise self._meter.recovery.refuse(413, f"a request of over {MAX_REQUEST_BYTES // 1024**2} MB") from None
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, web.RequestPayloadError) as error:
            raise self._meter.recovery.refuse(
                400, f"a request that is not a JSON object ({str(error)[:100]})"
            ) from None

    async def _relay(self, request: web.BaseRequest, api: Api, body: Json) -> web.StreamResponse:
        # The queue lets the provider's reply be read to its end, however slowly the program takes it.
        arrived: asyncio.Queue[bytes | Incoming | None] = asyncio.Queue()
        headers = {name: ",".join(request.headers.getall(name)) for name in _PASSED_ON if name in request.headers}
        call = Call(api, body, headers=headers, pass_on=arrived.put_nowait)
        task = self._meter.start(call)
        task.add_done_callback(lambda _: arrived.put_nowait(None))
        try:
            if not isinstance(next_ := await arrived.get(), bytes):
                return _whole(next_ or task.result())
            stream = web.StreamResponse(headers={"content-type": "text/event-stream"})
            with suppress(ConnectionError, *HALTS):
                await stream.prepare(request)
                while isinstance(next_, bytes):
                    await stream.write(next_)
                    next_ = await arrived.get()
                incoming = next_ or task.result()
                await stream.write(b"".join(incoming.chunks[incoming.passed_on :]))
                if not incoming.failure:
                    await stream.write_eof()
                    return stream
            if request.transport:  # a stream that ended tidily could be taken for a whole one
                request.transport.close()
            return stream
        finally:
            call.abandoned = True

    def _models(self) -> Json:
        names = [route.model for route in self._meter.access.routes]
        return {"object": "list", "data": [{"id": name, "object": "model"} for name in names], "has_more": False}


def _whole(incoming: Incoming) -> web.Response:
    kind = "text/event-stream" if incoming.streamed else "application/json"
    return web.Response(body=b"".join(incoming.chunks), content_type=kind)
