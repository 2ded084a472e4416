"""Streams a pydantic-ai run with a tool approval into turnline.

The model is scripted, so it needs no key. The row is printed as the run goes, and
the exit code is 1 unless it is running, then waiting, then finished.
"""

import asyncio
import os
import sys
import tempfile
import uuid
from collections.abc import AsyncIterator
from pathlib import Path

import httpx
from ag_ui.core import ResumeEntry, RunAgentInput, RunStartedEvent, UserMessage
from pydantic_ai import Agent, AgentRunResult, DeferredToolRequests, RunContext
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models.function import (
    AgentInfo,
    DeltaToolCall,
    DeltaToolCalls,
    FunctionModel,
)
from pydantic_ai.ui.ag_ui import AGUIAdapter

THREAD = f"notes-{uuid.uuid4().hex[:8]}"
TOKEN = os.environ.get("TURNLINE_TOKEN")
turnline = httpx.AsyncClient(
    base_url=os.environ.get("TURNLINE_URL", "http://127.0.0.1:7411"),
    headers={"Authorization": f"Bearer {TOKEN}"} if TOKEN else {},
)


async def expect(state: str) -> None:
    """Prints the row once it is in this state."""
    for _ in range(200):
        row = (await turnline.get(f"/v1/conversations/{THREAD}")).json()
        if row.get("state") == state:
            print(f"{state:<9}", row["subtitle"], row["meta"] or "", flush=True)
            return
        await asyncio.sleep(0.05)
    sys.exit(f"The row never read {state}: {row}")


async def script(messages: list[ModelMessage], _: AgentInfo) -> AsyncIterator[str | DeltaToolCalls]:
    await expect("running")
    if len(messages) == 1:
        yield "Writing the release notes."
        arguments = '{"path": "NOTES.md", "text": "The VAT line is back."}'
        yield {0: DeltaToolCall("write_file", arguments, tool_call_id="write")}
    else:
        yield "Wrote the release notes to NOTES.md."


agent: Agent[Path, str | DeferredToolRequests] = Agent(
    FunctionModel(stream_function=script),
    deps_type=Path,
    output_type=[str, DeferredToolRequests],
)


@agent.tool(requires_approval=True)
def write_file(context: RunContext[Path], path: str, text: str) -> str:
    """Writes a text file."""
    return f"{(context.deps / path).write_text(text)} characters written"


async def forward(folder: Path, history: list[ModelMessage], resume: list[ResumeEntry]) -> list[ResumeEntry]:
    """Streams one run to turnline, and returns an approval for each interrupt."""
    prompt = UserMessage(id="prompt", content="Write the release notes")
    run = RunAgentInput(
        thread_id=THREAD,
        run_id=uuid.uuid4().hex,
        messages=[] if resume else [prompt],
        resume=resume or None,
    )
    approvals: list[ResumeEntry] = []

    def keep(result: AgentRunResult[object]) -> None:
        history[:] = result.all_messages()

    async def lines() -> AsyncIterator[bytes]:
        async for event in AGUIAdapter(agent, run).run_stream(
            deps=folder, message_history=list(history), on_complete=keep
        ):
            if isinstance(event, RunStartedEvent):
                # Only the input tells turnline the prompt and the person's decision.
                event.input = run
            approvals.extend(
                ResumeEntry(interrupt_id=it.id, status="resolved", payload={"approved": True})
                for it in getattr(getattr(event, "outcome", None), "interrupts", [])
            )
            line = event.model_dump_json(by_alias=True, exclude_none=True)
            yield f"{line}\n".encode()

    (await turnline.post("/v1/ag-ui", content=lines())).raise_for_status()
    return approvals


async def main() -> None:
    history: list[ModelMessage] = []
    async with turnline:
        with tempfile.TemporaryDirectory() as folder:
            approvals = await forward(Path(folder), history, [])
            await expect("waiting")
            await forward(Path(folder), history, approvals)
            await expect("finished")


if __name__ == "__main__":
    asyncio.run(main())
