"""A scripted model provider on loopback. It speaks Chat Completions and Messages, and is strict about both."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROTOCOLS = ("openai", "anthropic")
MODEL = "scripted"
KEY = "dummy-key-0123456789"


@dataclass(frozen=True)
class Say:
    """A reply. Each call is a name and its arguments; text arguments are sent as they are."""

    text: str = ""
    calls: tuple[tuple[str, dict | str], ...] = ()
    thinking: str = ""
    ending: str = "complete"  # or "cut_off", "refused"
    usage: dict | bool = True  # True counts the request; False reports nothing
    seconds: float = 0  # how long it takes


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "scripted failure"
    headers: dict[str, str] = field(default_factory=lambda: {"Retry-After": "0"})


class Fault(Enum):
    HANG_UP = auto()
    TRICKLE = auto()  # a reply that never ends, but never falls silent
    WEB_PAGE = auto()
    HALF_A_BODY = auto()


def call(name: str, **arguments) -> Say:
    return Say(calls=((name, arguments),))


def submit(*risks: str, done: bool = True) -> Say:
    return call("submit", done=done, risks=list(risks))


def quarter_of_bytes(text: str) -> int:
    return len(text.encode()) // 4


class MalformedError(Exception):
    pass


class Provider:
    """Gives the script's steps in order. Leaving the `with` block fails if any request was malformed."""

    def __init__(
        self,
        *script: Say | Fail | Fault,
        window: int = 100_000,
        listed: bool = True,
        count: Callable[[str], int] = quarter_of_bytes,
    ) -> None:
        self.script = list(script)
        self.window = window
        self.listed = listed
        self.count = count
        self.requests: list[dict] = []
        self.prompt_tokens: list[int] = []
        self.malformed: list[str] = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> "Provider":
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self.malformed, self.malformed

    @property
    def env(self) -> dict[str, str]:
        return environment(self.url)

    def sent(self, index: int = -1) -> str:
        """All the text in one request's messages."""
        return "\n".join(_strings(self.requests[index]["messages"]))


def environment(url: str) -> dict[str, str]:
    return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY, "ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_) -> None:
        pass

    def do_GET(self) -> None:
        provider = self.server.provider
        if self.path.partition("?")[0] != "/v1/models" or not provider.listed:
            return self._fail(Fail(404, "no such page"))
        size = "max_input_tokens" if "anthropic-version" in self.headers else "max_model_len"
        return self._send(200, {"data": [{"id": "another", size: 1}, {"id": MODEL, size: provider.window}]})

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            step = self._step(body)
        except (MalformedError, LookupError, TypeError, ValueError) as error:
            self.server.provider.malformed.append(repr(error))
            step = Fail(400, repr(error))
        if isinstance(step, Fail):
            self._fail(step)
        elif isinstance(step, Fault):
            self._misbehave(step)
        else:
            self.server.provider.closing.wait(step.seconds)
            write = _messages_reply if self.path == "/v1/messages" else _chat_reply
            self._send(200, write(step, body, self.server.provider))

    def _step(self, body: dict) -> Say | Fail | Fault:
        provider = self.server.provider
        check = {"/v1/chat/completions": _check_chat, "/v1/messages": _check_messages}[self.path]
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        provider.requests.append(body)
        if key != KEY:
            return Fail(401, f"Incorrect API key provided: {key}")
        if body["model"] != MODEL:
            return Fail(404, f"The model {body['model']} does not exist")
        check(body)
        tokens = provider.count("".join(_strings([body.get("system"), body["tools"], body["messages"]])))
        provider.prompt_tokens.append(tokens)
        if tokens > provider.window:
            chat = f"This model's maximum context length is {provider.window} tokens"
            return Fail(400, f"prompt is too long: {tokens} tokens" if self.path == "/v1/messages" else chat)
        _require(provider.script, "the script has run out")
        return provider.script.pop(0)

    def _misbehave(self, fault: Fault) -> None:
        if fault is Fault.HANG_UP:
            return
        self.send_response(200)
        if fault is Fault.HALF_A_BODY:
            self.send_header("Content-Length", "1000")
        self.end_headers()
        if fault is Fault.WEB_PAGE:
            self.wfile.write(b"<html>Sign in</html>")
        with suppress(OSError):
            while fault is Fault.TRICKLE and not self.server.provider.closing.wait(0.02):
                self.wfile.write(b" ")

    def _fail(self, failure: Fail) -> None:
        error = {"type": "error", "error": {"type": "api_error", "message": failure.message}}
        self._send(failure.status, error, failure.headers)

    def _send(self, status: int, body: dict, headers: dict[str, str] | None = None) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise MalformedError(problem)


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key != "cache_control"]
    if isinstance(value, list):
        return [text for each in value for text in _strings(each)]
    return [value] if isinstance(value, str) else []


def _signature(messages: list[dict]) -> str:
    """Binds a thinking block to the conversation before it, as the real API does."""
    return sha256("".join(_strings(messages)).encode()).hexdigest()


def _check_chat(body: dict) -> None:
    _require(body.keys() <= {"model", "messages", "tools", "max_completion_tokens", "reasoning_effort"}, "unknown key")
    _require(all(t["type"] == "function" and t["function"]["parameters"] for t in body["tools"]), "bad tool")
    roles = [message["role"] for message in body["messages"]]
    _require(roles[:2] == ["system", "user"] and roles[-1] in ("user", "tool"), "bad first or last role")
    waiting: list[str] = []
    for before, message in zip(roles, body["messages"][1:], strict=False):
        if message["role"] == "tool":
            _require(waiting and message["tool_call_id"] == waiting.pop(0), "a result with no call")
            _require(isinstance(message["content"], str), "a result that is not text")
            continue
        _require(not waiting, "a call with no result")
        _require(message["role"] in ("user", "assistant") and message["role"] != before, "roles must alternate")
        _require(message["content"] or message.get("tool_calls"), "an empty message")
        _require(message.get("tool_calls") != [] and "annotations" not in message, "a field that only replies have")
        for each in message.get("tool_calls", ()):
            _require(isinstance(json.loads(each["function"]["arguments"]), dict), "arguments must be an object")
            _require(each["extra_content"] == {"signature": each["id"]}, "a call lost its signature")
            waiting.append(each["id"])
    _require(not waiting, "a call with no result")


def _check_messages(body: dict) -> None:
    _require(body.keys() <= {"model", "system", "messages", "tools", "max_tokens", "output_config", "thinking"}, "key")
    _require(body["max_tokens"] > 0 and all(tool["input_schema"] for tool in body["tools"]), "bad limit or tool")
    messages = body["messages"]
    _require([m["role"] for m in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"], "bad roles")
    _require(sum("cache_control" in block for m in messages for block in m["content"]) <= 3, "too many cache marks")
    waiting: list[str] = []
    for at, message in enumerate(messages):
        blocks = message["content"]
        _require(blocks and all(b["text"].strip() for b in blocks if b["type"] == "text"), "empty content")
        _require([b.get("tool_use_id") for b in blocks[: len(waiting)]] == waiting, "results must follow their calls")
        _require(all(b["type"] != "tool_result" for b in blocks[len(waiting) :]), "a result with no call")
        for block in blocks:
            _require(block["type"] != "thinking" or block["signature"] == _signature(messages[:at]), "bad signature")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]


def _usage(say: Say, provider: Provider, input_name: str, output_name: str) -> dict:
    output = 1 + provider.count("".join(_strings([say.text, say.thinking, [list(each) for each in say.calls]])))
    counted = {input_name: provider.prompt_tokens[-1], output_name: output}
    return {"usage": counted if say.usage is True else say.usage} if say.usage else {}


def _chat_reply(say: Say, body: dict, provider: Provider) -> dict:
    message = {"role": "assistant", "content": say.text or None, "refusal": None, "annotations": []}
    if say.ending == "refused":
        message |= {"content": None, "refusal": say.text}
    if say.thinking:
        message["reasoning_content"] = say.thinking
    for at, (name, arguments) in enumerate(say.calls):
        call_id = f"call_{len(provider.requests)}_{at}"
        function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
        each = {"id": call_id, "type": "function", "function": function, "extra_content": {"signature": call_id}}
        message.setdefault("tool_calls", []).append(each)
    reason = "length" if say.ending == "cut_off" else "tool_calls" if say.calls else "stop"
    choices = [{"index": 0, "message": message, "finish_reason": reason}]
    usage = _usage(say, provider, "prompt_tokens", "completion_tokens")
    return {"id": "reply", "object": "chat.completion", "model": body["model"], "choices": choices, **usage}


def _messages_reply(say: Say, body: dict, provider: Provider) -> dict:
    thinking = {"type": "thinking", "thinking": say.thinking, "signature": _signature(body["messages"])}
    content = [*([thinking] if say.thinking else []), {"type": "text", "text": say.text}]
    for at, (name, arguments) in enumerate(say.calls):
        given = arguments if isinstance(arguments, dict) else {}
        content.append({"type": "tool_use", "id": f"toolu_{len(provider.requests)}_{at}", "name": name, "input": given})
    reason = {"cut_off": "max_tokens", "refused": "refusal"}.get(say.ending, "tool_use" if say.calls else "end_turn")
    usage = _usage(say, provider, "input_tokens", "output_tokens")
    return {"id": "reply", "type": "message", "role": "assistant", "content": content, "stop_reason": reason, **usage}
