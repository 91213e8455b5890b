#!/usr/bin/env -S python3 -I -S
"""Speak to the supervisor, and call the task's tools, from inside a sandbox."""

import argparse
import json
import os
import signal
import socket
import sys

MAX_CALL_BYTES = 64 * 1024


def main() -> int:
    parser = argparse.ArgumentParser(prog="milepost-agent", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("ask", help="ask a question, and print the answer").add_argument("words", nargs="+")
    actions.add_parser("approve", help="ask for approval; exits 1 if denied").add_argument("words", nargs="+")
    claim = actions.add_parser("claim", help="say whether the work is done; it is submitted when you exit")
    claim.add_argument("state", choices=["done", "not-done"])
    claim.add_argument("--risk", action="append", default=[], help="something left unverified; repeatable")
    actions.add_parser("tools", help="print the contracts of the task's tools, as JSON")
    tool = actions.add_parser("tool", help="call one of the task's tools, and print its result or error as JSON")
    tool.add_argument("name")
    tool.add_argument("json", nargs="?", default="{}", help="the arguments, as an object; - reads them from stdin")
    given = parser.parse_args([os.fsencode(word).decode(errors="replace") for word in sys.argv[1:]])

    call = json.dumps({given.action: content_of(given)}, ensure_ascii=False).encode() + b"\n"
    if len(call) > MAX_CALL_BYTES:
        parser.error(f"too long: the limit is {MAX_CALL_BYTES // 1024} KB")
    try:
        folder, name = os.path.split(os.environ["MILEPOST_SOCKET"])
        os.chdir(folder)  # a socket's full path may be no longer than 107 bytes
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(name)
            line.sendall(call)
            reply = json.load(line.makefile("rb"))
    except (KeyError, OSError, ValueError) as error:
        parser.error(f"no supervisor is listening ({error})")
    print(reply["text"])
    if reply["status"] is None:
        signal.pause()
    return int(reply["status"])


def content_of(given: argparse.Namespace) -> object:
    if given.action == "claim":
        return {"done": given.state == "done", "risks": given.risk}
    if given.action == "tool":
        written = sys.stdin.buffer.read(MAX_CALL_BYTES).decode(errors="replace") if given.json == "-" else given.json
        return {"name": given.name, "arguments": written}
    return given.action == "tools" or " ".join(given.words)


if __name__ == "__main__":
    sys.exit(main())
