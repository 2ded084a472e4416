"""An agent's worker, which takes one step for each line of input and prints `done` after it."""

import contextlib
import os
import sys

import turnline

client = turnline.Client(
    project_id="shop",
    ttl_seconds=float(os.environ["TTL_SECONDS"]),
    buffer_events_max=int(os.environ["BUFFER_EVENTS_MAX"]),
)
print("done", flush=True)
with contextlib.ExitStack() as turn_block, contextlib.ExitStack() as wait_block:
    for line in sys.stdin:
        match line.rstrip("\n").split("|"):
            case ["start", conversation_id, turn_id, attempt]:
                turn = client.turn(
                    conversation_id, turn_id=turn_id or None, attempt=int(attempt), request="Fix it", user_id="ada"
                )
                turn_block.enter_context(turn)
            case ["leave waiting", text]:
                turn.leave_waiting(text)
                turn_block.close()
            case ["resume", conversation_id, turn_id]:
                turn = turn_block.enter_context(client.turn(conversation_id, turn_id=turn_id, resume=True))
            case ["rounds", count]:
                for number in range(1, int(count) + 1):
                    turn.round(f"Reading part {number}")
            case ["write", path]:
                turn.tool("edit", path=path, is_write=True)
            case ["usage", tokens]:
                turn.usage(input_tokens=int(tokens), output_tokens=10, cost_usd=0.1, model="small")
            case ["the rest"]:
                with turn.question("Which file?"), turn.review("Is it right?"), turn.paused():
                    turn.message("user", "The exporter")
                turn.round(tool_calls=[{"name": "read_file", "path": "src/export.py"}], agent="explore")
            case ["ask", text]:
                wait_block.enter_context(turn.approval(text))
            case ["approve"]:
                wait_block.close()
            case ["finish", answer]:
                turn.answer = answer
                turn_block.close()
            case ["fail", message]:
                with contextlib.suppress(RuntimeError), turn_block:
                    raise RuntimeError(message)
            case ["title", conversation_id, title]:
                client.send({"type": "conversation.updated", "conversation_id": conversation_id, "title": title})
            case ["token", secret, user_id]:
                print(turnline.viewer_token(secret, user_id))
            case ["flush"]:
                assert client.flush(30)
            case _:
                sys.exit(f"unknown step: {line}")
        print("done", flush=True)
