/** An agent's worker, which takes one step for each line of input and prints `done` after it. */

import assert from "node:assert/strict";
import { createInterface } from "node:readline";

import { Client, type Turn, viewerToken } from "turnline";

/** A callback that is held open until a later step. */
class Block {
  finish: () => void = () => undefined;
  fail: (error: Error) => void = () => undefined;
  left: Promise<unknown> = Promise.resolve();

  hold(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.finish = resolve;
      this.fail = reject;
    });
  }
}

const client = new Client({
  projectId: "shop",
  ttlSeconds: Number(process.env.TTL_SECONDS),
  bufferEventsMax: Number(process.env.BUFFER_EVENTS_MAX),
});
const turnBlock = new Block();
const waitBlock = new Block();
let current: Turn | undefined;

function turn(): Turn {
  assert(current);
  return current;
}

console.log("done");
for await (const line of createInterface({ input: process.stdin })) {
  const [step, first = "", second = "", third = ""] = line.split("|");
  switch (step) {
    case "start":
    case "resume": {
      const start = { turnId: second || undefined, attempt: Number(third), request: "Fix it", userId: "ada" };
      const options = step === "start" ? start : { turnId: second, resume: true };
      turnBlock.left = client.turn(first, options, (started) => {
        current = started;
        return turnBlock.hold();
      });
      break;
    }
    case "leave waiting":
      turn().leaveWaiting(first);
      turnBlock.finish();
      await turnBlock.left;
      break;
    case "rounds":
      for (let number = 1; number <= Number(first); number++) turn().round(`Reading part ${String(number)}`);
      break;
    case "write":
      turn().tool("edit", { path: first, isWrite: true });
      break;
    case "usage":
      turn().usage({ inputTokens: Number(first), outputTokens: 10, costUsd: 0.1, model: "small" });
      break;
    case "the rest":
      await turn().question("Which file?", () => turn().review("Is it right?", () => turn().paused(() => undefined)));
      turn().message("user", "The exporter");
      turn().round(undefined, { toolCalls: [{ name: "read_file", path: "src/export.py" }], agent: "explore" });
      break;
    case "ask":
      waitBlock.left = turn().approval(first, () => waitBlock.hold());
      break;
    case "approve":
      waitBlock.finish();
      await waitBlock.left;
      break;
    case "finish":
      turn().answer = first;
      turnBlock.finish();
      await turnBlock.left;
      break;
    case "fail":
      turnBlock.fail(new Error(first));
      await assert.rejects(turnBlock.left);
      break;
    case "title":
      client.send({ type: "conversation.updated", conversation_id: first, title: second });
      break;
    case "token":
      console.log(viewerToken(first, { userId: second }));
      break;
    case "flush":
      assert(await client.flush(30_000));
      break;
    default:
      throw new Error(`unknown step: ${line}`);
  }
  console.log("done");
}
