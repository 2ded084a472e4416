/** The official AG-UI client runs a scripted agent, and its events go to the real service at TURNLINE_URL. */

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { HttpAgent } from "@ag-ui/client";

import { toTurnline } from "./forward.js";

const url = process.env.TURNLINE_URL ?? assert.fail("TURNLINE_URL must name a running service");
const threadId = randomUUID();
const ANSWER = "I added the missing VAT line to the export.";

async function eventually(path: string, expected: Record<string, unknown>): Promise<Record<string, unknown>> {
  for (let tries = 1; ; tries++) {
    const reply = (await (await fetch(`${url}/v1/conversations/${threadId}${path}`)).json()) as Record<string, unknown>;
    try {
      assert.deepEqual(Object.fromEntries(Object.keys(expected).map((name) => [name, reply[name]])), expected);
      return reply;
    } catch (error) {
      if (tries === 400) throw error;
    }
    await sleep(50);
  }
}

/** The agent's side of one run, which the test writes event by event. */
class Run {
  constructor(
    private readonly reply: ServerResponse,
    private readonly runId: string,
  ) {
    reply.writeHead(200, { "content-type": "text/event-stream" });
    this.send({ type: "RUN_STARTED", threadId, runId });
  }

  send(...events: object[]): void {
    for (const event of events) this.reply.write(`data: ${JSON.stringify(event)}\n\n`);
  }

  finish(fields: object): void {
    this.send({ type: "RUN_FINISHED", threadId, runId: this.runId, ...fields });
    this.reply.end();
  }
}

await test("a subagent, an interrupt and an abort make true rows", async (t) => {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  const nextRun = () =>
    new Promise<Run>((resolve) => {
      server.once("request", (request, reply) => {
        void json(request).then((input) => {
          resolve(new Run(reply, (input as { runId: string }).runId));
        });
      });
    });
  const agent = new HttpAgent({ url: `http://127.0.0.1:${String((server.address() as AddressInfo).port)}`, threadId });

  agent.addMessage({ id: "u1", role: "user", content: "Fix the export" });
  let running = agent.runAgent({ runId: "r1" }, toTurnline(url));
  let run = await nextRun();
  const subagentRunId = "s1";
  run.send(
    { type: "SUBAGENT_STARTED", subagentRunId, name: "researcher" },
    { type: "TEXT_MESSAGE_CHUNK", messageId: "m1", delta: "Writing the " },
    { type: "TEXT_MESSAGE_CHUNK", messageId: "m2", delta: "Looking up the VAT rates", subagentRunId },
    { type: "TOOL_CALL_CHUNK", toolCallId: "k1", toolCallName: "search", delta: "{}", subagentRunId },
    { type: "TOOL_CALL_RESULT", messageId: "m3", toolCallId: "k1", content: "27%", subagentRunId },
  );
  await eventually("", { state: "running", subtitle: "researcher: Looking up the VAT rates" });
  run.send(
    { type: "SUBAGENT_FINISHED", subagentRunId },
    { type: "TEXT_MESSAGE_CHUNK", messageId: "m1", delta: "new exporter" },
    { type: "TOOL_CALL_CHUNK", toolCallId: "k2", toolCallName: "write_file", delta: '{"path": "export.py"}' },
  );
  const interrupts = [{ id: "i1", reason: "tool_call", toolCallId: "k2", message: "Write export.py?" }];
  run.finish({ outcome: { type: "interrupt", interrupts }, usage: [{ inputTokens: 100, outputTokens: 10 }] });
  await running;
  await eventually("", { state: "waiting", subtitle: "Write export.py?" });

  const resume = [{ interruptId: "i1", status: "resolved" as const, payload: { approved: true } }];
  running = agent.runAgent({ runId: "r2", resume }, toTurnline(url));
  run = await nextRun();
  await eventually("", { state: "running", subtitle: "Writing the new exporter" });
  run.send(
    { type: "TOOL_CALL_RESULT", messageId: "m4", toolCallId: "k2", content: "written" },
    { type: "TEXT_MESSAGE_CHUNK", messageId: "m5", delta: ANSWER },
  );
  run.finish({ usage: [{ inputTokens: 200, outputTokens: 20 }] });
  await running;
  await eventually("", { state: "finished", turn_id: "r1", subtitle: ANSWER, meta: "±1 file" });
  const turn = await eventually("/turns/r1", { request: "Fix the export", files: ["export.py"] });
  assert.equal((turn.usage as { input_tokens: number }).input_tokens, 300);

  agent.addMessage({ id: "u2", role: "user", content: "Now rewrite everything" });
  running = agent.runAgent({ runId: "r3" }, toTurnline(url));
  await nextRun();
  await eventually("", { state: "running", turn_id: "r3" });
  agent.abortRun();
  await running;
  await eventually("", { state: "cancelled", turn_id: "r3", attention: null });
});
