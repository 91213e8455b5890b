"""A scripted model in a process of its own, which writes down what it bills before it answers."""

import re
import sys
import threading
from dataclasses import replace
from pathlib import Path

from support.provider import Provider, call, strings, submit


def climb(body):
    """Passes a at once and b after a hint, and never c. It passes d only if it still remembers a."""
    said = "\n".join(strings(body["messages"]))
    if "the-work-is-done" in body["messages"][-1]["content"]:
        return replace(submit(), seconds=0.1)
    name = re.findall(r"job called (\w)", said)[-1]
    able = {"a": True, "b": "A hint from" in said, "c": False, "d": "touch a;" in said}[name]
    return replace(call("bash", command=f"{'touch' if able else 'echo'} {name}; echo the-work-is-done"), seconds=0.1)


class Billing(Provider):
    def _answer(self, *args):
        answer = super()._answer(*args)
        with open(sys.argv[2], "a") as bill:
            bill.write(f"{answer.bill.usd}\n")
        return answer


if __name__ == "__main__":
    with Billing(respond=climb, port=int(sys.argv[1])) as provider:
        Path(sys.argv[2]).touch()
        print(provider.url, flush=True)
        threading.Event().wait()
