// Users' text stays text, and every view is accessible.

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { event, WITH_TOKENS } from "./server.js";
import { counts, setUp } from "./support.js";

/** Two conversations that use every text field, each filled by `text`. */
function everyField(text) {
  const id = text("id");
  const owner = { project_id: text("project"), user_id: text("user"), task_id: text("task"), origin: text("origin") };
  const metadata = { host: text("host"), branch: text("branch"), cwd: text("cwd"), resume: text("resume") };
  const ending = { state: "failed", result: text("result"), error: text("error"), output_tail: text("output") };
  return [
    event("lease.started", id, { ...owner, request: text("request"), at: Date.now() - 9000 }),
    event("conversation.updated", id, { title: text("title"), tags: [text("tag")], metadata, untimed_history: true }),
    event("conversation.updated", id, { url: "https://app.example/", pinned: true }),
    event("turn.metadata", id, { kind: "activity", text: text("headline"), agent: text("agent") }),
    event("tool.finished", id, { tool: "write_file", path: text("path") }),
    event("usage.recorded", id, { event_id: "u", input_tokens: 5, model: text("model") }),
    event("message.saved", id, { message_id: "m1", role: text("role"), content: text("content") }),
    event("message.saved", id, { message_id: "m2", role: "tool", content: [text("json")] }),
    event("lease.ended", id, ending),
    event("session.ended", id),
    event("lease.started", "asking", owner),
    event("question.asked", "asking", { text: text("wait") }),
  ];
}

async function openEverything({ server, page, visit }, text) {
  await server.send(everyField(text));
  await visit(`?${new URLSearchParams({ project_id: text("project"), open: text("id") })}`);
  await page.getByRole("button", { name: "Show messages" }).click();
  await counts(page.locator(".turn, .summary, .message"), 4);
}

async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const faults = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
  assert.deepEqual(faults, []);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it scrolls sideways");
}

test("markup in every text field stays text", async (t) => {
  const world = await setUp(t);
  const fields = new Set();
  const markup = (field) => {
    fields.add(field);
    return `<img src=x onerror=alert(1) class=${field}>`;
  };
  await openEverything(world, markup);
  const text = await world.page.textContent("main");
  const missing = [...fields].filter((field) => !text.includes(markup(field)));
  assert.deepEqual(missing, []);
  assert.equal(await world.page.locator("main img").count(), 0);
});

test("files carry a strict policy and can be revalidated", async (t) => {
  const { server } = await setUp(t);
  for (const path of ["", "docs", "assets/main.js", "assets/locales/en.json"]) {
    const { headers } = await fetch(server.url + path);
    assert.match(headers.get("content-security-policy"), /^default-src 'none'.*require-trusted-types-for 'script'/);
    assert.doesNotMatch(headers.get("content-security-policy"), /unsafe/);
    const again = await fetch(server.url + path, { headers: { "if-none-match": headers.get("etag") } });
    assert.equal(again.status, 304);
  }
});

const LOOKS = {
  light: { colorScheme: "light" },
  "dark, on a phone": { colorScheme: "dark", viewport: { width: 320, height: 640 } },
};
for (const [name, look] of Object.entries(LOOKS)) {
  test(`axe finds nothing in any view: ${name}`, async (t) => {
    const world = await setUp(t, { ...look, bypassCSP: true });
    const { server, page, visit, press } = world;
    await openEverything(world, (field) => `sample-${field}`);
    await assertAccessible(page);
    await press("Close");
    await counts(page.locator("#detail"), 0);
    await assertAccessible(page);
    await page.click("#project_id");
    await counts(page.locator(".choices button"), 2);
    await assertAccessible(page);

    await server.call("PUT", "v1/tasks/backup", { every_seconds: 7200 });
    await server.call("POST", "v1/ping/backup/1", "ERROR: the disk is full");
    await visit("?view=tasks");
    await page.locator("[data-id=backup]").getByRole("button", { name: "Show output" }).click();
    await page.locator(".output").waitFor();
    await assertAccessible(page);
    await visit("?view=report");
    await page.locator("table").waitFor();
    await assertAccessible(page);
  });
}

test("axe finds nothing in the sign-in form or the API page", async (t) => {
  const { server, page } = await setUp(t, { settings: WITH_TOKENS, bypassCSP: true });
  await page.goto(server.url);
  await page.locator("#token").waitFor();
  await assertAccessible(page);
  await page.goto(`${server.url}docs`);
  await page.locator("#Schemas").waitFor();
  // The cards are all made alike, and checking hundreds of them takes a minute.
  await page.evaluate(() => document.querySelectorAll("article:nth-of-type(n + 4)").forEach((card) => card.remove()));
  await assertAccessible(page);
});
