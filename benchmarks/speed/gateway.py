"""What the gateway adds to a call: a client in a sandbox, less the same client straight to the provider.

Run it as `python -m milepost.benchmarks.speed.gateway [SANDBOX]...`. The provider is scripted, and answers at once.
"""

import asyncio
import json
import os
import shlex
import sys
import tempfile
from pathlib import Path
from statistics import median, quantiles
from uuid import uuid4

import tomli_w
from aiohttp import web

CLIENT = Path(__file__).with_name("gateway_client.py")
MILEPOST = Path(sys.executable).with_name("milepost")
TOOL_USE = {"type": "tool_use", "id": "call", "name": "bash", "input": {"command": "ls"}}
TEXT_EVENTS = 50
Times = dict[str, list[float]]


async def reply(request: web.BaseRequest) -> web.Response:
    body = await request.read()
    usage = {"input_tokens": len(body) // 4, "output_tokens": 60}
    message = {"id": uuid4().hex, "type": "message", "role": "assistant", "usage": usage}
    if b"true" not in body[-8:]:  # `stream` comes last
        content = [{"type": "text", "text": "word " * TEXT_EVENTS}, TOOL_USE]
        return web.json_response(message | {"content": content, "stop_reason": "tool_use"})
    events: list[dict[str, object]] = [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *[{"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "word "}}] * TEXT_EVENTS,
        {"type": "content_block_start", "index": 1, "content_block": TOOL_USE},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage},
        {"type": "message_stop"},
    ]
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return web.Response(text=text, content_type="text/event-stream")


async def output_of(url: str, *argv: str | Path) -> bytes:
    env = os.environ | {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy-key-for-a-benchmark"}
    process = await asyncio.create_subprocess_exec(*argv, env=env, stdout=asyncio.subprocess.PIPE)
    output, _ = await process.communicate()
    if process.returncode:
        sys.exit(process.returncode)
    return output


async def through_gateway(url: str, sandbox: str, folder: Path) -> Times:
    """Under a dollar limit, so that every call is reserved for, priced and written down."""
    await output_of(url, MILEPOST, "task", "new", folder / "task")
    command = f'command:test "$MILEPOST_ROUND" != 1 || python3 -c {shlex.quote(CLIENT.read_text())}'
    agent = {"schema_version": 1, "name": "client", "agent": command, "settings": {"model": "anthropic/instant"}}
    (folder / "agent.toml").write_text(tomli_w.dumps(agent))
    (folder / "rates.toml").write_text(tomli_w.dumps({"models": {"anthropic/instant": {"input": 1, "output": 1}}}))
    await output_of(
        *(url, MILEPOST, "run", folder / "task", "--agent", folder / "agent.toml", "--sandbox", sandbox),
        *("--rates", folder / "rates.toml", "--max-cost", "1000", "--max-trial-steps", "100000"),
        *("--supervisor", "none", "--out", folder / "run"),
    )
    (transcript,) = folder.glob("run/trials/*/transcript.jsonl")
    said = (json.loads(line)["text"] for line in transcript.read_text().splitlines())
    times: Times = json.loads(next(text for text in said if text.startswith("{")))
    return times


async def main(sandboxes: list[str]) -> None:
    server = await asyncio.get_running_loop().create_server(web.Server(reply), "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    rows = []
    for sandbox in sandboxes:
        direct: Times = json.loads(await output_of(url, sys.executable, CLIENT))
        with tempfile.TemporaryDirectory() as folder:
            relayed = await through_gateway(url, sandbox, Path(folder))
        for case, times in relayed.items():
            floor = median(direct[case])
            added = (median(times) - floor, quantiles(times, n=20)[-1] - floor)
            rows.append(f"{sandbox:11}{case:18}{floor:8.2f}{added[0]:14.2f}{added[1]:11.2f}")
    print(f"{'sandbox':11}{'request':18}{'direct':>8}{'added, median':>14}{'added, 95%':>11}   (ms)", *rows, sep="\n")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or ["docker", "bubblewrap"]))
