"""Sends one request to a provider, and reads its reply to the end."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec

from milepost.harness.gateway.apis.api import Api, Json, Reply
from milepost.harness.gateway.endpoint import Endpoint
from milepost.harness.gateway.failures import Failure

CONNECT_SECONDS = 10
MAX_REPLY_BYTES = 128 * 1024**2
ANTHROPIC_VERSION = "2023-06-01"
_CLOSING_SECONDS = 1
_END_OF_EVENT = re.compile(rb"\r?\n\r?\n")
# Their text has the proxy's address, password and all.
_PROXY_ERRORS = (aiohttp.ClientHttpProxyError, aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError)
_OBJECT = msgspec.json.Decoder(Json)
_DATA = re.compile(rb"^data:(.*)", re.MULTILINE)
_SIGNS_OF_LIFE = ("ping", "keepalive")
_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete", "response.failed")


class _TooLargeError(Exception):
    pass


@dataclass(frozen=True)
class Outgoing:
    endpoint: Endpoint
    api: Api
    asked: Json  # as the agent wrote it
    body: Json
    headers: Mapping[str, str]
    timeout: float  # for the whole of a plain reply, or between a stream's events


@dataclass
class Incoming:
    """Filled in as it comes, so that a reply which breaks off still shows how far it got."""

    reply: Reply | None = None
    failure: Failure | None = None
    chunks: list[bytes] = field(default_factory=list)
    streamed: bool = False
    sent_error: bool = False  # among a stream's events
    passed_on: int = 0  # how many of the chunks


def open_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        # Shorter than servers commonly keep an idle connection: a request lost to that race would look billed.
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2),
        timeout=aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
    )


async def send(
    session: aiohttp.ClientSession, call: Outgoing, incoming: Incoming, pass_on: Callable[[bytes], None] | None
) -> None:
    """A stream's events go to `pass_on` as they come, but for the last, which may turn out to be an error."""
    endpoint = call.endpoint
    try:
        async with (
            asyncio.timeout(call.timeout) as deadline,
            _request(
                session, "POST", endpoint, call.api.path, call.headers, msgspec.json.encode(call.body)
            ) as response,
        ):
            if response.status != 200:
                said = b"".join([chunk async for chunk in _chunks(response)])[:8192].decode(errors="replace")
                incoming.failure = Failure(endpoint.redact(said), response.status, response.headers)
            elif response.content_type == "text/event-stream":
                await _read_stream(response, call, incoming, pass_on, deadline)
            else:
                incoming.chunks.append(_keyless(b"".join([chunk async for chunk in _chunks(response)]), endpoint))
                incoming.reply = call.api.read_reply(decode(incoming.chunks[0]))
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, *_PROXY_ERRORS) as error:
        incoming.failure = Failure(endpoint.redact(_cause(error)), arrived=False)
    except TimeoutError:
        incoming.failure = Failure(f"no reply in {call.timeout:g} seconds")
    except (aiohttp.ClientError, OSError, _TooLargeError) as error:
        incoming.failure = Failure(endpoint.redact(_cause(error)))
    # A whole reply stands, and so does the provider's own error, however the connection then ended.
    if (reply := incoming.reply) and not reply.failure:
        incoming.failure = None
    elif reply and reply.failure and (incoming.sent_error or not incoming.failure):
        incoming.failure = Failure(endpoint.redact(reply.failure), after_output=reply.has_output)


async def list_models(endpoint: Endpoint) -> Json | Failure:
    """Costs nothing, so it also serves to try a key."""
    path = "/v1/models?limit=1000" if endpoint.dialect == "anthropic" else "/models"
    try:
        async with asyncio.timeout(CONNECT_SECONDS), open_session() as session:
            async with _request(session, "GET", endpoint, path, {}, None) as response:
                data = b"".join([chunk async for chunk in _chunks(response)])
            if response.status != 200:
                return Failure(endpoint.redact(data[:8192].decode(errors="replace")), response.status)
            return decode(data)
    except (aiohttp.ClientError, OSError, _TooLargeError) as error:
        return Failure(endpoint.redact(_cause(error)), arrived=False)


def decode(data: bytes) -> Json:
    """Nothing, for what is not a JSON object."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return _OBJECT.decode(data)
    # A reply cut off inside a character holds half a surrogate pair, which could be neither logged nor sent back.
    with suppress(ValueError, msgspec.ValidationError, RecursionError):
        whole = json.dumps(json.loads(data.decode(errors="replace")), ensure_ascii=False).encode(errors="replace")
        return msgspec.convert(json.loads(whole, parse_constant=str), Json)  # nor could NaN or an infinity
    return {}


def _request(
    session: aiohttp.ClientSession,
    method: str,
    endpoint: Endpoint,
    path: str,
    headers: Mapping[str, str],
    data: bytes | None,
) -> "aiohttp.client._RequestContextManager":
    version = {"anthropic-version": ANTHROPIC_VERSION} if endpoint.dialect == "anthropic" else {}
    return session.request(
        method,
        endpoint.base_url + path,
        data=data,
        headers={"content-type": "application/json", **version, **headers, **endpoint.credentials},
        allow_redirects=False,  # the key goes to the address that the user gave, and no other
        proxy=_proxy(endpoint.base_url),
    )


@cache
def _proxy(url: str) -> str | None:
    """aiohttp's `trust_env` would look this up for every call, and take credentials from ~/.netrc too."""
    parts = urlsplit(url)
    proxy = None if proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


async def _read_stream(
    response: aiohttp.ClientResponse,
    call: Outgoing,
    incoming: Incoming,
    pass_on: Callable[[bytes], None] | None,
    deadline: asyncio.Timeout,
) -> None:
    incoming.streamed = True
    events: list[Json] = []
    ending = False
    try:
        async for batch in _events(response, call.endpoint):
            had = len(events)
            for raw in batch:
                data = b"\n".join(_DATA.findall(raw)).strip()
                event = decode(data) if data.startswith(b"{") else {}
                if event and event.get("type") not in _SIGNS_OF_LIFE:
                    events.append(event)
                incoming.sent_error |= bool(event and call.api.failure_in(event))
                if data == b"[DONE]" or event.get("type") in _LAST_EVENTS or incoming.sent_error:
                    ending = True
                if not (event and call.api.was_added(call.asked, event)):
                    incoming.chunks.append(raw)
            if len(events) > had or ending:
                deadline.reschedule(asyncio.get_running_loop().time() + (_CLOSING_SECONDS if ending else call.timeout))
            # Until something has gone to the agent, the call can still be tried again.
            if pass_on and events and not ending and incoming.passed_on < len(incoming.chunks):
                pass_on(b"".join(incoming.chunks[incoming.passed_on :]))
                incoming.passed_on = len(incoming.chunks)
    finally:
        incoming.reply = call.api.read_stream(events)


async def _events(response: aiohttp.ClientResponse, endpoint: Endpoint) -> AsyncIterator[list[bytes]]:
    """The server-sent events that came together, each with the blank line that ends it."""
    pending = bytearray()
    async for chunk in _chunks(response):
        searched = max(len(pending) - 3, 0)
        pending += chunk
        if ends := [found.end() for found in _END_OF_EVENT.finditer(pending, searched)]:
            yield [_keyless(bytes(pending[start:end]), endpoint) for start, end in pairwise([0, *ends])]
            del pending[: ends[-1]]
    if pending.strip():
        yield [_keyless(bytes(pending), endpoint)]


async def _chunks(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.content.iter_any():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise _TooLargeError(f"the reply is over {MAX_REPLY_BYTES // 1024**2} MB")
        yield chunk


def _keyless(data: bytes, endpoint: Endpoint) -> bytes:
    """A short key is a placeholder, and could be any word of the reply."""
    return data.replace(endpoint.key.encode(), b"[key]") if len(endpoint.key) >= 12 else data


def _cause(error: Exception) -> str:
    if isinstance(error, _PROXY_ERRORS):
        return f"the proxy could not be used: {getattr(error, 'status', 'its address is not valid')}"
    return str(error) or type(error).__name__
