import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { event, eventually, setUp, shows } from "./support.js";

/** Two conversations that use every text field, each filled by `text`. */
function everyField(text) {
  const [id, at] = [text("id"), Date.now()];
  const owner = { project_id: text("project"), task_id: text("task"), origin: text("origin") };
  return [
    event("conversation.updated", id, { title: text("title"), untimed_history: true, turn_id: null }),
    event("lease.started", id, { ...owner, request: text("request"), at: at - 9000 }),
    event("turn.metadata", id, { kind: "activity", text: text("headline"), agent: text("agent") }),
    event("tool.finished", id, { tool: "write_file", path: text("path") }),
    event("message.saved", id, { message_id: "m1", role: text("role"), content: text("content") }),
    event("message.saved", id, { message_id: "m2", role: "tool", content: [text("json")] }),
    event("lease.ended", id, { state: "failed", result: text("result"), error: text("error") }),
    event("session.ended", id, { turn_id: null }),
    event("lease.started", "asking", owner),
    event("question.asked", "asking", { text: text("wait") }),
  ];
}

async function openEverything({ server, page, visit }, text) {
  await server.send(everyField(text));
  await visit(`?${new URLSearchParams({ project_id: text("project"), open: text("id") })}`);
  await page.getByRole("button", { name: "Show messages" }).click();
  await eventually(() => page.locator(".turn, .summary, .message").count(), 4);
}

test("markup in every text field stays text", async (t) => {
  const world = await setUp(t);
  const fields = new Set();
  const markup = (field) => fields.add(field) && `<img src=x onerror=alert(1) class=${field}>`;
  await openEverything(world, markup);
  const text = await world.page.textContent("main");
  assert.deepEqual(
    [...fields].filter((field) => !text.includes(markup(field))),
    [],
  );
  assert.equal(await world.page.locator("main img").count(), 0);
});

test("files carry a strict policy and can be revalidated", async (t) => {
  const { server } = await setUp(t);
  for (const path of ["", "docs", "assets/live-list.js"]) {
    const { headers } = await fetch(server.url + path);
    assert.match(headers.get("content-security-policy"), /^default-src 'none'.*require-trusted-types-for 'script'/);
    assert.doesNotMatch(headers.get("content-security-policy"), /unsafe/);
    const again = await fetch(server.url + path, { headers: { "if-none-match": headers.get("etag") } });
    assert.equal(again.status, 304);
  }
});

async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`)),
    [],
  );
}

for (const [name, options] of Object.entries({
  light: { colorScheme: "light" },
  dark: { colorScheme: "dark" },
  phone: { viewport: { width: 360, height: 740 } },
})) {
  test(`axe finds nothing serious in the list: ${name}`, async (t) => {
    const world = await setUp(t, { ...options, bypassCSP: true });
    await world.visit();
    await assertAccessible(world.page);
    await openEverything(world, (field) => `sample-${field}`);
    await assertAccessible(world.page);
    await world.page.getByRole("button", { name: "Close" }).click();
    await assertAccessible(world.page);
    assert.ok(await world.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  });
}

test("axe finds nothing serious in the viewer", async (t) => {
  const { server, page } = await setUp(t, { bypassCSP: true });
  await page.goto(`${server.url}docs`);
  await shows(page.locator("#Schemas"), "Schemas");
  await assertAccessible(page);
});
