"""The loop: ask the model, carry out its calls, and go on until it makes the call that ends its role."""

import json
from dataclasses import replace
from itertools import count, islice
from typing import Generic

import msgspec

from milepost.harness.agents.llm.client import Client, ImageRefusedError, StaleReasoningError, TooLongError
from milepost.harness.agents.llm.conversation import Conversation, cut
from milepost.harness.agents.llm.prompts import prompt
from milepost.harness.agents.llm.role import Outcome, Role
from milepost.harness.agents.llm.tools import Effect, call_task_tool, carry_out, is_valid, offer
from milepost.harness.agents.llm.turns import Ending, Exchange, Reply, Result
from milepost.harness.agents.llm.window import Window
from milepost.harness.agents.llm.wire import Request
from milepost.harness.agents.protocol import LoopBench, Round
from milepost.harness.errors import AgentStoppedError, ProviderError, RunPausedError, SteppedInError
from milepost.harness.gateway.apis.api import ToolCall
from milepost.harness.pricing import Usage
from milepost.records.events import ToolCalled
from milepost.records.record import Stop

MAX_IDLE_REPLIES = 3
MAX_OVERFLOWS = 4
NO_TOOL = "(none)"
_REMINDERS = {Ending.COMPLETE: "no_call", Ending.CUT_OFF: "cut_off", Ending.REFUSED: "refused"}


class Loop(Generic[Outcome]):
    """One conversation, which may last for many rounds."""

    def __init__(self, role: Role[Outcome], client: Client, window: Window) -> None:
        self._role = self._plain_role = role
        self._task_tools: set[str] = set()
        self._client = client
        self._window = window
        self._conversation = Conversation(role.system + json.dumps(role.tools), window.request_tokens)
        # Reading an image has worked only once the model has taken it. Later calls wait too, to keep their order.
        self._unlogged: list[tuple[ToolCalled, bool]] = []

    def work(self, current: Round, bench: LoopBench) -> Outcome | None:
        if not self._conversation.turns:
            bench.transcribe("system", self._role.system)
        self._take_up_tools(bench)
        self._conversation.begin(current)
        try:
            return self._converse(bench)
        finally:
            self._log_calls(bench)

    def remember(self) -> object:
        return self._conversation.save() if self._conversation.turns else None

    def recall(self, state: object) -> bool:
        try:
            self._conversation.load(state)
        except msgspec.ValidationError:  # another version of Milepost saved it
            return False
        return True

    def _take_up_tools(self, bench: LoopBench) -> None:
        role = self._plain_role
        offered = [offer(contract) for contract in bench.tools if contract.permission in role.permissions]
        self._task_tools = {tool["name"] for tool in offered}
        self._role = replace(role, tools=(*offered, *role.tools))
        self._conversation.change_preamble(role.system + json.dumps(self._role.tools))

    def _converse(self, bench: LoopBench) -> Outcome | None:
        idle = 0
        for _ in islice(count(), self._role.max_replies):
            reply, usage = self._ask_model(bench)
            self._log_calls(bench)
            effects = self._answer(reply, usage.tokens.output if usage else None, bench)
            for effect in effects:
                if effect.outcome is not None:
                    return effect.outcome
            idle = 0 if any(effect.valid for effect in effects) else idle + 1
            if idle == MAX_IDLE_REPLIES:
                bench.transcribe("system", f"{idle} replies in a row made no valid call. The work ends as it is.")
                return None
        bench.transcribe("system", f"That was the last of {self._role.max_replies} replies. The work ends as it is.")
        return None

    def _ask_model(self, bench: LoopBench) -> tuple[Reply, Usage | None]:
        overflows = 0
        while overflows < MAX_OVERFLOWS:
            if notice := self._conversation.fit():
                bench.transcribe("system", notice)
            role = self._role
            request = Request(role.system, role.tools, self._conversation.turns, self._window.output_tokens)
            try:
                reply, usage = self._client.complete(request, bench, role.name)
            except TooLongError as error:
                bench.transcribe("system", f"The request was too long: {error}")
                self._conversation.tighten()
                overflows += 1
            except ImageRefusedError as error:
                bench.transcribe("tool", f"{prompt('image_refused')} {error}")
                self._conversation.withdraw_images(prompt("image_refused"))
                self._log_calls(bench, images_refused=True)
            except StaleReasoningError as error:
                if not self._conversation.give_up_reasoning():
                    raise ProviderError(str(error)) from None
                bench.transcribe(
                    "system", "The provider can't decrypt the model's earlier reasoning, which is left out."
                )
            else:
                if usage:
                    self._conversation.calibrate(usage.prompt_tokens)
                return reply, usage
        raise AgentStoppedError(Stop.CONTEXT, "the provider still finds the request too long after shrinking it")

    def _answer(self, reply: Reply, output_tokens: int | None, bench: LoopBench) -> list[Effect[Outcome]]:
        for text in filter(None, (reply.reasoning and f"[thinking] {reply.reasoning}", reply.text)):
            bench.transcribe("agent", text)
        if not reply.calls:
            reminder = self._reminder(reply.ending)
            bench.log(ToolCalled(tool=NO_TOOL, valid=False, successful=False, role=self._role.name))
            bench.transcribe("system", reminder)
            self._conversation.add(Exchange(reply, reminder=reminder), output_tokens)
            return []
        room = self._conversation.result_bytes(len(reply.calls))
        effects: list[Effect[Outcome]] = []
        results: list[Result] = []
        try:
            for call in reply.calls:
                effect = self._take(call, self._withheld(call, reply.ending, effects), bench, room)
                effects.append(effect)
                results.append(Result(call.id, cut(effect.text, room), effect.successful, effect.image))
        except (SteppedInError, RunPausedError, ProviderError) as halt:
            # The conversation goes on, and must show which calls took effect.
            excuse = prompt("stepped_in" if isinstance(halt, SteppedInError) else "interrupted")
            results += [Result(call.id, excuse, False) for call in reply.calls[len(results) :]]
            self._conversation.add(Exchange(reply, tuple(results)), output_tokens)
            raise
        self._conversation.add(Exchange(reply, tuple(results)), output_tokens)
        return effects

    def _take(self, call: ToolCall, withheld: Effect[Outcome] | None, bench: LoopBench, room: int) -> Effect[Outcome]:
        if call.name in self._task_tools and not withheld:  # the harness logs and transcribes it
            return call_task_tool(call, bench)
        bench.transcribe("agent", f"{call.name} {call.arguments}")
        effect = withheld or carry_out(call, self._role, bench, room)
        self._note(call, effect, bench)
        if not (effect.successful and call.name in ("ask", "request_approval")):  # the harness transcribes those
            bench.transcribe("tool", cut(effect.text, room))
        return effect

    def _withheld(self, call: ToolCall, ending: Ending, earlier: list[Effect[Outcome]]) -> Effect[Outcome] | None:
        """Why a call is not to be run, if it is not. Half of a command can parse, and do something else."""
        if ending is not Ending.COMPLETE:
            return Effect(self._reminder(ending), valid=False, successful=False)
        if any(effect.outcome is not None for effect in earlier):
            text = f"Not run: it came after `{self._role.ends_with}`."
            return Effect(text, valid=is_valid(call, self._role.tools), successful=False)
        return None

    def _reminder(self, ending: Ending) -> str:
        return prompt(_REMINDERS[ending]).format(ends_with=self._role.ends_with)

    def _note(self, call: ToolCall, effect: Effect[Outcome], bench: LoopBench) -> None:
        event = ToolCalled(tool=call.name[:100], valid=effect.valid, successful=effect.successful, role=self._role.name)
        if effect.image or self._unlogged:
            self._unlogged.append((event, bool(effect.image)))
        else:
            bench.log(event)

    def _log_calls(self, bench: LoopBench, *, images_refused: bool = False) -> None:
        for event, is_image in self._unlogged:
            bench.log(msgspec.structs.replace(event, successful=False) if is_image and images_refused else event)
        self._unlogged.clear()
