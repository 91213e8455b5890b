"""The loop: ask the model, carry out its calls, and go on until it submits."""

import json

from milepost.harness.agents.llm.client import Client, TooLongError
from milepost.harness.agents.llm.conversation import Conversation, cut
from milepost.harness.agents.llm.prompts import prompt, tool_schemas
from milepost.harness.agents.llm.tools import Effect, carry_out, is_valid
from milepost.harness.agents.llm.turns import Call, Ending, Exchange, Reply, Result
from milepost.harness.agents.llm.window import Window
from milepost.harness.agents.llm.wire import Request
from milepost.harness.agents.protocol import FullBench, Round
from milepost.harness.errors import AgentStoppedError
from milepost.harness.pricing import Usage
from milepost.records.events import ToolCalled
from milepost.records.record import Claim, Stop

MAX_IDLE_REPLIES = 3
MAX_OVERFLOWS = 4
NO_TOOL = "(none)"
_REMINDERS = {Ending.COMPLETE: "no_call", Ending.CUT_OFF: "cut_off", Ending.REFUSED: "refused"}


class LlmAgent:
    def __init__(self, client: Client, window: Window) -> None:
        self._client = client
        self._window = window
        self._conversation = Conversation(prompt("system") + json.dumps(tool_schemas()), window.request_tokens)

    def work(self, current: Round, bench: FullBench) -> Claim | None:
        if not self._conversation.turns:
            bench.transcribe("system", prompt("system"))
        self._conversation.begin(current)
        idle = 0
        while idle < MAX_IDLE_REPLIES:
            reply, usage = self._ask_model(bench)
            exchange, effects = self._answer(reply, bench)
            self._conversation.add(exchange, usage.tokens.output if usage else None)
            if claim := next((effect.claim for effect in effects if effect.claim), None):
                return claim
            idle = 0 if any(effect.valid for effect in effects) else idle + 1
        bench.transcribe("system", f"{idle} replies in a row made no valid call. The workspace is submitted as it is.")
        return None

    def _ask_model(self, bench: FullBench) -> tuple[Reply, Usage | None]:
        for _ in range(MAX_OVERFLOWS):
            if notice := self._conversation.fit():
                bench.transcribe("system", notice)
            request = Request(prompt("system"), tool_schemas(), self._conversation.turns, self._window.output_tokens)
            try:
                reply, usage = self._client.complete(request, bench)
            except TooLongError as error:
                bench.transcribe("system", f"The request was too long: {error}")
                self._conversation.tighten()
                continue
            if usage:
                self._conversation.calibrate(usage.prompt_tokens)
            return reply, usage
        raise AgentStoppedError(Stop.CONTEXT, "the provider still finds the request too long after shrinking it")

    def _answer(self, reply: Reply, bench: FullBench) -> tuple[Exchange, list[Effect]]:
        for text in filter(None, (reply.reasoning and f"[thinking] {reply.reasoning}", reply.text)):
            bench.transcribe("agent", text)
        if not reply.calls:
            reminder = prompt(_REMINDERS[reply.ending])
            bench.log(ToolCalled(tool=NO_TOOL, valid=False, successful=False))
            bench.transcribe("system", reminder)
            return Exchange(reply, reminder=reminder), []
        room = self._conversation.result_bytes(len(reply.calls))
        effects: list[Effect] = []
        results = []
        for call in reply.calls:
            bench.transcribe("agent", f"{call.name} {call.arguments}")
            effect = _withheld(call, reply.ending, effects) or carry_out(call, bench, room)
            bench.log(ToolCalled(tool=call.name[:100], valid=effect.valid, successful=effect.successful))
            effects.append(effect)
            results.append(Result(call.id, cut(effect.text, room), effect.successful))
            if not (effect.successful and call.name in ("ask", "request_approval")):  # the harness transcribes those
                bench.transcribe("tool", results[-1].text)
        return Exchange(reply, tuple(results)), effects


def _withheld(call: Call, ending: Ending, earlier: list[Effect]) -> Effect | None:
    """Why a call is not to be run, if it is not. Half of a command can parse, and do something else."""
    if ending is not Ending.COMPLETE:
        return Effect(prompt(_REMINDERS[ending]), valid=False, successful=False)
    if any(effect.claim for effect in earlier):
        return Effect("Not run: it came after `submit`.", valid=is_valid(call), successful=False)
    return None
