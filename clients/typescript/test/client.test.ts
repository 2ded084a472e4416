/** What is TypeScript's own in the client, against a stand-in that records what it is sent. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { test, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Client, viewerToken } from "turnline";

type Sent = Record<string, unknown>;

async function recording(t: TestContext, statuses: number[] = []) {
  const batches: Sent[][] = [];
  const server = createServer((request, reply) => {
    void json(request).then((batch) => {
      batches.push(batch as Sent[]);
      reply.writeHead(statuses.shift() ?? 200, { location: "/elsewhere" }).end('{"results": []}');
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());

  const log: string[] = [];
  const note = (line: string) => log.push(line);
  const url = `http://127.0.0.1:${String((server.address() as AddressInfo).port)}`;
  const client = new Client({ url, logger: { warn: note, error: note } });
  const events = async () => {
    assert(await client.flush(30_000));
    return batches.flat();
  };
  return { client, batches, events, log };
}

await test("events are dated and numbered, and name their attempt", async (t) => {
  const { client, events } = await recording(t);
  const value = await client.turn(7, { turnId: "job", attempt: 3 }, (turn) => {
    turn.agent = "billing";
    turn.round("Reading the order");
    return turn.question("Which order?", () => turn.paused(() => turn.paused(() => 1042)));
  });
  const sent = await events();
  assert.equal(value, 1042);
  assert.equal(
    sent.map((event) => event.type).join(" "),
    "lease.started round question.asked lease.paused lease.resumed question.resolved lease.ended",
  );
  for (const event of sent) assert.deepEqual([event.conversation_id, event.turn_id, event.attempt], ["7", "job", 3]);
  assert.equal(new Set(sent.map((event) => event.event_id)).size, sent.length);
  assert.deepEqual([sent[1]?.agent, sent.at(-1)?.started_at], ["billing", sent[0]?.at]);
});

await test("an exception chooses the state and goes on", async (t) => {
  const { client, events } = await recording(t);
  const timeout = new DOMException("too slow", "TimeoutError");
  const cases = [
    { thrown: new Error("no such order"), state: "failed", error: "no such order" },
    { thrown: new DOMException("stop", "AbortError"), state: "cancelled" },
    { thrown: new Error("the SDK's own abort"), signal: AbortSignal.abort(), state: "cancelled" },
    { thrown: timeout, signal: AbortSignal.abort(timeout), state: "failed", error: "TimeoutError: too slow" },
  ];
  for (const { thrown, signal, state, error } of cases) {
    await assert.rejects(
      client.turn("c1", { signal }, () => Promise.reject(thrown)),
      (caught) => caught === thrown,
    );
    const end = (await events()).at(-1);
    assert.deepEqual([end?.state, end?.error], [state, error]);
  }
});

await test("a failed request is sent again unchanged", async (t) => {
  const { client, batches, events, log } = await recording(t, [503, 302, 401]);
  client.send({ type: "session.ended", conversation_id: "c1" });
  assert.deepEqual(await events(), Array(4).fill(batches[0]?.[0]));
  assert.match(log.join(), /503/);
});

await test("many events share a request", async (t) => {
  const { client, batches, events } = await recording(t);
  await client.turn("c1", {}, (turn) => {
    for (let count = 0; count < 1000; count++) turn.tool("read_file");
  });
  assert.equal((await events()).length, 1002);
  assert.equal(batches[0]?.length, 500);
});

await test("a value that is not JSON costs only its event", async (t) => {
  const { client, events, log } = await recording(t);
  await client.turn("c1", {}, (turn) => {
    turn.message("tool", { size: 1n });
  });
  assert.equal((await events()).length, 2);
  assert.match(log.join(), /cannot be written as JSON/);
});

await test("dates run on when the clock steps back", async (t) => {
  const { client, events } = await recording(t);
  const turn = client.startTurn("c1");
  const earlier = Date.now() - 60_000;
  t.mock.method(Date, "now", () => earlier);
  await sleep(50);
  turn.end();
  const sent = await events();
  assert(Number(sent.at(-1)?.at) - Number(sent[0]?.at) >= 45);
});

await test("mistakes in setting up are named", () => {
  assert.throws(() => new Client({ url: "localhost:7411" }), /URL/);
  assert.throws(() => new Client().startTurn("c1", { attempt: 0 }), /attempt/);
  assert.throws(() => viewerToken("a-secret-of-sixteen-characters", {}), /userId/);
});
