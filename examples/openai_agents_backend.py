"""An OpenAI Agents SDK back end that reports to turnline, with a handoff, an approval and a retry.

The model is scripted, so it needs no key, and no trace is exported. The row is printed as the job goes, and the exit
code is 1 unless it reads as it should.
"""

import asyncio
import os
import sys
import uuid
from dataclasses import dataclass
from typing import Any

import httpx
import turnline
from agents import (
    Agent,
    ItemHelpers,
    ModelResponse,
    RunContextWrapper,
    RunHooks,
    Runner,
    ToolApprovalItem,
    Usage,
    function_tool,
    set_tracing_disabled,
)
from agents.testing import ScriptedModel, assistant_message, function_call

Context = RunContextWrapper[turnline.Turn]


@dataclass
class Job:
    """What a queue hands to a worker."""

    id: str
    chat_id: str
    user_id: str
    prompt: str
    tries: int = 0


# The glue begins.
client = turnline.Client(project_id="shop")


class Report(RunHooks[turnline.Turn]):
    async def on_llm_end(self, context: Context, agent: Agent[Any], response: ModelResponse) -> None:
        turn, used = context.context, response.usage
        turn.usage(input_tokens=used.input_tokens, output_tokens=used.output_tokens)
        if any(item.type == "function_call" for item in response.output):
            turn.round(" ".join(ItemHelpers.extract_text(item) or "" for item in response.output))

    async def on_handoff(self, context: Context, from_agent: Agent[Any], to_agent: Agent[Any]) -> None:
        context.context.agent = to_agent.name


async def work(job: Job) -> None:
    turn = client.turn(job.chat_id, turn_id=job.id, attempt=job.tries, request=job.prompt, user_id=job.user_id)
    async with turn:
        result = await Runner.run(triage, job.prompt, context=turn, hooks=Report())
        while result.interruptions:
            state = result.to_state()
            for call in result.interruptions:
                async with turn.approval(f"Allow {call.name}?"):
                    (state.approve if await ask_the_user(job, call) else state.reject)(call)
            result = await Runner.run(triage, state, hooks=Report())
        turn.answer = result.final_output


# The glue ends. The rest is the product: its agents, its user and its queue.
set_tracing_disabled(True)
model = ScriptedModel(
    [
        ConnectionError("the model's provider is overloaded"),
        [assistant_message("Passing this to billing."), function_call("transfer_to_billing", {}, call_id="handoff")],
        [assistant_message("Refunding order 1042."), function_call("refund", {"order": 1042}, call_id="refund")],
        [assistant_message("I refunded order 1042 in full.")],
    ],
    default_usage=Usage(requests=1, input_tokens=400, output_tokens=20),
)


@function_tool(needs_approval=True)
def refund(order: int) -> str:
    """Refunds an order."""
    return f"Order {order} is refunded."


billing: Agent[turnline.Turn] = Agent(name="billing", model=model, tools=[refund])
triage: Agent[turnline.Turn] = Agent(name="triage", model=model, handoffs=[billing])


async def ask_the_user(job: Job, call: ToolApprovalItem) -> bool:
    await show(job, "waiting", f"Allow {call.name}?")
    return True


async def read(path: str) -> Any:
    await client.aflush(10)
    token = os.environ.get("TURNLINE_TOKEN")
    url = os.environ.get("TURNLINE_URL", "http://127.0.0.1:7411")
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"} if token else {}) as http:
        return (await http.get(url + path)).json()


async def show(job: Job, state: str, words: str) -> None:
    """Prints the row once it is in this state and says these words."""
    for _ in range(100):
        row = await read(f"/v1/conversations/{job.chat_id}")
        if row.get("state") == state and words in row["subtitle"]:
            print(f"{state:<9}", row["subtitle"], flush=True)
            return
        await asyncio.sleep(0.1)
    sys.exit(f"The row never read {state}, {words}: {row}")


async def main() -> None:
    job = Job("job-1", f"refund-{uuid.uuid4().hex[:8]}", "ada", "Refund order 1042")
    for job.tries in (1, 2):
        try:
            await work(job)
            break
        except ConnectionError:
            await show(job, "failed", "overloaded")
    await show(job, "finished", "1042")

    turn_path = f"/v1/conversations/{job.chat_id}/turns/{job.id}"
    turn = await read(turn_path)
    trail = (await read(f"{turn_path}/headlines"))["items"]
    print(f"attempt {turn['attempt']}, {turn['usage']['input_tokens']} input tokens")
    if turn["attempt"] != 2 or turn["usage"]["input_tokens"] != 1200 or trail[-1]["agent"] != "billing":
        sys.exit(f"The turn is not as it should be: {turn} {trail}")


if __name__ == "__main__":
    asyncio.run(main())
