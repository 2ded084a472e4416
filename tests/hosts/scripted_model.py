"""A model that always plays one turn: a sentence with a tool call, and then an answer. It speaks four APIs."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

PROMPT = "Start a changelog for the shop"
NARRATION = "Creating the changelog file."
ANSWER = "The shop has a changelog with its first entry."
INPUT_TOKENS = 900
OUTPUT_TOKENS = 40
THINKING_SECONDS = 0.5


@dataclass
class ToolCall:
    name: str
    # Text is the input of a tool that takes no JSON.
    arguments: Json | str


@dataclass
class Reply:
    id: str
    text: str
    call: ToolCall | None = None


def messages_events(reply: Reply) -> list[Json]:
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 0}
    message = {"id": f"msg_{reply.id}", "role": "assistant", "model": "scripted", "content": [], "usage": usage}
    events: list[Json] = [{"type": "message_start", "message": {"type": "message", **message}}]

    def add_block(index: int, block: Json, delta: Json) -> None:
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})

    add_block(0, {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})
    if reply.call:
        block = {"type": "tool_use", "id": f"toolu_{reply.id}", "name": reply.call.name, "input": {}}
        add_block(1, block, {"type": "input_json_delta", "partial_json": json.dumps(reply.call.arguments)})
    stop = {"stop_reason": "tool_use" if reply.call else "end_turn"}
    events.append({"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT_TOKENS}})
    return [*events, {"type": "message_stop"}]


def responses_events(reply: Reply) -> list[Json]:
    message = {"type": "message", "id": f"msg_{reply.id}", "role": "assistant"}
    phase = "commentary" if reply.call else "final_answer"
    items: list[Json] = [{**message, "phase": phase, "content": [{"type": "output_text", "text": reply.text}]}]
    if reply.call:
        ids = {"id": f"ctc_{reply.id}", "call_id": f"call_{reply.id}"}
        items.append({"type": "custom_tool_call", **ids, "name": reply.call.name, "input": reply.call.arguments})
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
    return [
        {"type": "response.created", "response": {"id": f"resp_{reply.id}"}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {"id": f"resp_{reply.id}", "usage": usage}},
    ]


def chat_events(reply: Reply) -> list[Json]:
    delta: Json = {"role": "assistant", "content": reply.text}
    if reply.call:
        function = {"name": reply.call.name, "arguments": json.dumps(reply.call.arguments)}
        delta["tool_calls"] = [{"index": 0, "id": f"call_{reply.id}", "type": "function", "function": function}]
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if reply.call else "stop"}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return [{"id": reply.id, "choices": [choice], "usage": usage}]


def gemini_events(reply: Reply) -> list[Json]:
    parts: list[Json] = [{"text": reply.text}]
    if reply.call:
        parts.append({"functionCall": {"name": reply.call.name, "args": reply.call.arguments}})
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    return [{"candidates": [candidate], "usageMetadata": usage}]


FORMATS: dict[str, Callable[[Reply], list[Json]]] = {
    "/messages": messages_events,
    "/responses": responses_events,
    "/chat/completions": chat_events,
    ":streamGenerateContent": gemini_events,
}


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, call: ToolCall) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.call = call

    def reply_to(self, request: str) -> Reply:
        """A request that does not offer the tool is the host's own, for a title say."""
        if PROMPT not in request or f'"{self.call.name}"' not in request:
            return Reply("aside", "Shop changelog")
        time.sleep(THINKING_SECONDS)
        return Reply("second", ANSWER) if NARRATION in request else Reply("first", NARRATION, self.call)


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        request = self.read_body().decode()
        route = self.path.partition("?")[0]
        write_events = next((write for ending, write in FORMATS.items() if route.endswith(ending)), None)
        if write_events is None:
            self.send_error(404)
            return
        events = write_events(self.server.reply_to(request))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            if "type" in event:
                self.wfile.write(f"event: {event['type']}\n".encode())
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def read_body(self) -> bytes:
        if length := self.headers["Content-Length"]:
            return self.rfile.read(int(length))
        chunks = []
        while chunk_length := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(chunk_length + 2)[:-2])
        return b"".join(chunks)

    def log_message(self, format: str, *arguments: object) -> None:
        """Keeps requests out of the test's output."""
