"""The provider's state, and its HTTP server."""

import json
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.provider import chat, messages, responses
from support.provider.bill import Answer, Bill, counted_bill, stated_bill
from support.provider.checks import check_chat, check_messages, check_responses, require
from support.provider.script import KEY, MODEL, Fail, Fault, Say, Step
from support.provider.text import IMAGE_TOKENS, images, quarter_of_bytes, strings

_FORMS = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": messages}
_CHECKS = {chat: check_chat, responses: check_responses, messages: check_messages}


class Provider:
    """Gives the script's steps in order, and after them whatever `respond` makes of each request's body.

    `respond` runs in the request's own thread, so it may wait for another request. Leaving the `with` block fails if
    any request was malformed, or if `respond` raised. Without `strict`, a request need not be like the llm agent's.
    """

    def __init__(
        self,
        *script: Step,
        respond: Callable[[dict], Step] | None = None,
        strict: bool = True,
        models: Sequence[str] = (MODEL,),
        window: int = 100_000,
        listed: bool = True,
        sees_images: bool = True,
        ignores: Sequence[str] = (),  # caps that it takes no notice of
        count: Callable[[str], int] = quarter_of_bytes,
        port: int = 0,
    ) -> None:
        self.script = list(script)
        self.respond = respond
        self.strict = strict
        self.models = models
        self.window = window
        self.listed = listed
        self.sees_images = sees_images
        self.ignores = ignores
        self.count = count
        self.requests: list[dict] = []
        self.paths: list[str] = []  # of each request, with its query
        self.headers: list[dict[str, str]] = []  # of each request, by names in lower case
        self.prompt_tokens: list[int] = []
        self.answers: list[Answer] = []  # each is billed, even if the caller hung up
        self.malformed: list[str] = []
        self.in_flight = 0
        self.most_in_flight = 0
        self.connections = 0
        self.holding = threading.Semaphore(0)  # released each time that a reply comes to its gate
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._sockets: set[socket.socket] = set()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> "Provider":
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        assert not self.malformed, self.malformed

    @property
    def env(self) -> dict[str, str]:
        return environment(self.url)

    @property
    def billed(self) -> Bill:
        return self.billed_for(lambda request: True)

    def billed_for(self, chosen: Callable[[dict], bool]) -> Bill:
        return sum((answer.bill for answer in list(self.answers) if chosen(answer.request)), Bill())

    def sent(self, index: int = -1) -> str:
        """All the text in one request's messages."""
        request = self.requests[index]
        return "\n".join(strings(request.get("messages", request.get("input"))))

    def _take(self, path: str, headers: dict[str, str], body: dict) -> Answer | Fail | Fault:
        with self._lock:
            self.requests.append(body)
            self.paths.append(path)
            self.headers.append(headers)
            number = len(self.requests)
        form = _FORMS[path.partition("?")[0]]
        key = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if key != KEY:
            return Fail(401, f"Incorrect API key provided: {key}")
        if body["model"] not in self.models:
            return Fail(404, f"The model {body['model']} does not exist")
        if self.strict:
            _CHECKS[form](body)
        prompt = [body.get(field) for field in ("system", "instructions", "tools", "messages", "input")]
        shown = len(images(prompt[-2:]))
        if shown and not self.sees_images:
            return Fail(400, "This model does not support image input")
        tokens = max(1, self.count("".join(strings(prompt)))) + shown * IMAGE_TOKENS + self._held(body)
        self.prompt_tokens.append(tokens)
        if tokens > self.window:
            too_long = f"This model's maximum context length is {self.window} tokens"
            return Fail(400, f"prompt is too long: {tokens} tokens" if form is messages else too_long)
        step = self._next(body)
        if not isinstance(step, Say):
            return step
        heeded = (body.get(field) for field in form.CAPS if field not in self.ignores)
        cap = next((cap for cap in heeded if cap is not None), None)
        answer = self._answer(step, body, number, tokens, cap)
        self.answers.append(answer)
        return answer

    def _held(self, body: dict) -> int:
        if not (earlier := body.get("previous_response_id")):
            return 0
        return next(answer.bill.tokens for answer in self.answers if f"resp_{answer.number}" == earlier)

    def _next(self, body: dict) -> Step:
        with self._lock:
            if self.script:
                return self.script.pop(0)
        require(self.respond, "the script has run out")
        return self.respond(body)

    def _answer(self, say: Say, body: dict, number: int, prompt: int, cap: int | None) -> Answer:
        words = "".join(strings([say.text, say.thinking, [list(each) for each in say.calls]]))
        output = 1 + self.count(words) + say.reasoning_tokens if say.output_tokens is None else say.output_tokens
        if cap is not None and output > cap:
            say, output = replace(say, text=say.text[: len(say.text) * cap // output], calls=(), ending="cut_off"), cap
        counted = counted_bill(say, prompt, output * (body.get("n") or 1))
        return Answer(say, body, number, stated_bill(say.usage) if isinstance(say.usage, dict) else counted)

    @contextmanager
    def _flight(self) -> Iterator[None]:
        with self._lock:
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            yield
        finally:
            with self._lock:
                self.in_flight -= 1

    def _wait_at(self, gate: threading.Event | None) -> None:
        if gate:
            self.holding.release()
            while not gate.wait(0.02) and not self.closing.is_set():
                pass


def environment(url: str) -> dict[str, str]:
    return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY, "ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_) -> None:
        pass

    def handle(self) -> None:
        self.provider = self.server.provider
        with self.provider._lock:
            self.provider.connections += 1
            self.provider._sockets.add(self.connection)
        with suppress(OSError):  # the caller hung up
            super().handle()
        self.provider._sockets.discard(self.connection)

    def do_GET(self) -> None:
        if self.path.partition("?")[0] != "/v1/models" or not self.provider.listed:
            return self._fail(Fail(404, "no such page"))
        if KEY not in (self.headers.get("x-api-key"), self.headers.get("authorization", "").removeprefix("Bearer ")):
            return self._fail(Fail(401, "Incorrect API key provided"))
        size = "max_input_tokens" if "anthropic-version" in self.headers else "max_model_len"
        listed = [{"id": model, size: self.provider.window} for model in self.provider.models]
        return self._send(200, {"data": [{"id": "another", size: 1}, *listed]})

    def do_POST(self) -> None:
        data = self.rfile.read(int(self.headers["Content-Length"]))
        # A request stops being in flight just before its last bytes go, or the caller's next one could overlap it.
        with self.provider._flight():
            try:
                headers = {name.lower(): value for name, value in self.headers.items()}
                step = self.provider._take(self.path, headers, json.loads(data))
            except Exception as error:
                self.provider.malformed.append(repr(error))
                step = Fail(400, repr(error))
            if isinstance(step, Answer):
                form = _FORMS[self.path.partition("?")[0]]
                self.provider.closing.wait(step.say.seconds)
                if step.request.get("stream"):
                    rest = self._stream_half(form, step)
                self.provider._wait_at(step.say.gate)
        if isinstance(step, Fail) and step.status == 200:
            self._fail_within(step, json.loads(data))
        elif isinstance(step, Fail):
            self._fail(step)
        elif isinstance(step, Fault):
            self._misbehave(step)
        elif step.request.get("stream"):
            self._stream_rest(rest, step.say.breaks, form.STREAM_ERROR)
        else:
            self._send(200, form.reply(step))

    def _stream_half(self, form, answer: Answer) -> list[dict | str]:
        events = form.events(answer)
        midway = max(1, len(events) // 2 - 1)
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self._write_events(events[:midway])
        return events[midway:]

    def _stream_rest(self, events: list[dict | str], breaks: str | None, error: dict) -> None:
        if breaks == "hang_up":
            self.close_connection = True
            return
        self._write_events({None: events, "error": [error], "end": []}[breaks])
        self.wfile.write(b"0\r\n\r\n")

    def _write_events(self, events: list[dict | str]) -> None:
        for event in events:
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _misbehave(self, fault: Fault) -> None:
        self.close_connection = True
        if fault is Fault.HANG_UP:
            return
        self._begin(200, {"Connection": "close"} | ({"Content-Length": 1000} if fault is Fault.HALF_A_BODY else {}))
        if fault is Fault.WEB_PAGE:
            self.wfile.write(b"<html>Sign in</html>")
        while fault is Fault.TRICKLE and not self.provider.closing.wait(0.02):
            self.wfile.write(b" ")

    def _fail(self, failure: Fail) -> None:
        self._send(failure.status, {"type": "error", "error": failure.error}, failure.headers)

    def _fail_within(self, failure: Fail, request: dict) -> None:
        body = event = {"type": "error", "error": failure.error}
        if "input" in request:
            body = {"status": "failed", "output": [], "error": failure.error}
            event = {"type": "response.failed", "response": body}
        if not request.get("stream"):
            return self._send(200, body)
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self._write_events([*failure.after, event])
        self.close_connection = True  # with no last chunk, as servers may after an error
        return None

    def _send(self, status: int, body: dict, headers: dict[str, str] | None = None) -> None:
        data = json.dumps(body).encode()
        self._begin(status, {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})})
        self.wfile.write(data)

    def _begin(self, status: int, headers: dict[str, object]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
