"""Times model calls, on the host or in a sandbox, and prints each case's milliseconds as JSON."""

import json
import os
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

CALLS = 200
PAUSE_SECONDS = 0.01  # an agent runs a tool between calls; the gateway books the last one meanwhile
KILOBYTES = (5, 100, 400)
TOOL = {"name": "bash", "input_schema": {"type": "object", "properties": {"command": {"type": "string"}}}}


def measure(connection: HTTPConnection, kilobytes: int, *, stream: bool) -> list[float]:
    history = [
        {"role": "user" if n % 2 == 0 else "assistant", "content": [{"type": "text", "text": f"{n:4} " * 200}]}
        for n in range(kilobytes)
    ]
    times = []
    for number in range(CALLS):
        messages = [*history, {"role": "user", "content": f"Call {number}."}]
        request = {"model": "instant", "max_tokens": 1000, "tools": [TOOL], "messages": messages, "stream": stream}
        body = json.dumps(request).encode()
        time.sleep(PAUSE_SECONDS)
        began = time.perf_counter()
        connection.request("POST", "/v1/messages", body)
        reply = connection.getresponse()
        said = reply.read()
        times.append((time.perf_counter() - began) * 1000)
        if reply.status != 200:
            sys.exit(said.decode())
    return times


def main() -> None:
    connection = HTTPConnection(urlsplit(os.environ["ANTHROPIC_BASE_URL"]).netloc)
    cases = {
        f"{kilobytes} KB{', streamed' * stream}": measure(connection, kilobytes, stream=stream)
        for kilobytes in KILOBYTES
        for stream in (False, True)
    }
    print(json.dumps({case: [round(each, 3) for each in times] for case, times in cases.items()}))


if __name__ == "__main__":
    main()
