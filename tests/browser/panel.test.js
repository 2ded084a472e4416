// An open conversation says nothing that has stopped being true, and stays readable whatever it holds.

import assert from "node:assert/strict";
import { test } from "node:test";
import { event, many, mockModel, turn } from "./server.js";
import { counts, eventually, setUp, shows } from "./support.js";

const FIXED = "Restored the VAT line in the export.";
const WORK = { request: "Why is the VAT line missing?", answer: FIXED };

const panelHeight = (page) => page.locator("#detail-body").evaluate((body) => body.scrollHeight);

test("it shows the whole turn, and that the conversation is gone", async (t) => {
  const { server, page, row, visit } = await setUp(t);
  await server.send(event("lease.started", "c"), event("round", "c", { narration: "Reading the exporter" }));
  await visit();
  await row("c").click();
  await shows(page.locator(".turn .state"), "Running");
  await server.send(
    event("tool.finished", "c", { tool: "write_file", path: "src/export.py" }),
    event("lease.ended", "c", { answer: FIXED }),
  );
  await shows(page.locator(".headline, .files li, .outcome p"), "Reading the exporter", "src/export.py", /Restored/);
  await server.call("DELETE", "v1/conversations/c");
  await shows(page.locator(".gone, .turn"), "There is no such conversation.");
});

test("a summary appears, and then the model's text replaces it", async (t) => {
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  const settings = await mockModel(t, (job) => (job === "session_summary" ? answered : FIXED));
  const { server, page, visit } = await setUp(t, { settings });
  await server.send(turn("c", WORK));
  await visit("?open=c");
  await page.getByText("No session has ended yet.").waitFor();
  await server.send(event("session.ended", "c"));
  await shows(page.locator(".summary > p"), "The model's summary is on its way.");
  answer(JSON.stringify({ request: "Find the VAT line", learned: "Zero rates were skipped", completed: "Fixed it" }));
  await shows(page.locator(".summary dd"), "Find the VAT line", "Zero rates were skipped", "Fixed it");
});

test("it follows its row under another project's filter, and after a failed read", async (t) => {
  const { server, page, visit, press } = await setUp(t);
  await server.send(event("lease.started", "c", { project_id: "shop" }), turn("other", { project_id: "blog" }));
  await visit("?open=c");
  await press("All projects");
  await page.locator(".choices button", { hasText: "blog" }).click();
  await shows(page.locator("#detail .state"), "Running", "Running");

  let isBroken = true;
  await page.route("**/turns?*", (route) => (isBroken ? route.abort() : route.continue()));
  await server.send(event("lease.ended", "c"));
  await shows(page.locator("#detail .failure p"), /may be out of date/);
  isBroken = false;
  await shows(page.locator("#detail .state, #detail .failure"), "Finished", "Finished");
});

test("it follows an older turn, and a conversation that is deleted and begun again", async (t) => {
  const { server, page, visit } = await setUp(t);
  const message = (content) => event("message.saved", "c", { message_id: content, role: "user", content });
  await server.send(
    event("lease.started", "c", { at: Date.now() - 9000 }),
    turn("c", { turn_id: "t2" }),
    message("Old"),
  );
  await visit("?open=c");
  await page.getByRole("button", { name: "Show messages" }).click();
  await shows(page.locator(".message p"), "Old");
  await server.send(event("tool.finished", "c", { tool: "write_file", path: "late.py" }));
  await shows(page.locator(".files li"), "late.py");

  await server.call("DELETE", "v1/conversations/c");
  await server.send(event("lease.started", "c"), message("New"));
  await shows(page.locator(".turn .state, .files li, .message p"), "Running", "New");
});

test("a model's failure is in sight, and can be retried", async (t) => {
  let isBroken = true;
  const settings = await mockModel(t, (job) => {
    if (isBroken) throw new Error("The model mock is retired");
    return job === "outcome" ? FIXED : JSON.stringify({ request: "Find the VAT line", completed: "Fixed it" });
  });
  const { server, page, visit } = await setUp(t, { settings });
  await server.send(turn("c", WORK), event("session.ended", "c"));
  await visit("?open=c");
  await shows(page.locator("#detail .error"), /mock is retired/, /mock is retired/);
  isBroken = false;
  await page.locator(".turn").getByRole("button", { name: "Retry" }).click();
  await shows(page.locator(".outcome p"), /^Restored/);
  await page.locator(".summary").getByRole("button", { name: "Retry" }).click();
  await shows(page.locator(".summary dd, #detail .error"), "Find the VAT line", "Fixed it");
});

test("every wait is shown whole", async (t) => {
  const { server, page, visit } = await setUp(t);
  const question = `${"Should the export keep this column as well? ".repeat(11)}Or drop them all?`;
  await server.send(
    event("question.asked", "c", { text: question }),
    event("approval.requested", "c", { text: "Push?" }),
  );
  await visit("?open=c");
  await eventually(async () => (await page.locator(".wait p").allTextContents()).sort(), ["Push?", question]);
});

test("content blocks read as text, with a placeholder for an image and numbers as they were sent", async (t) => {
  const { server, page, visit } = await setUp(t);
  const content = [
    { type: "text", text: "Look at\nthis order" },
    { type: "image", source: { type: "base64", media_type: "image/png", data: "A".repeat(200_000) } },
    { type: "tool_use", name: "find_order", input: { order: "NUMBER" } },
  ];
  const saved = JSON.stringify(event("message.saved", "c", { message_id: "m", role: "user", content }));
  await server.call("POST", "v1/events", saved.replace('"NUMBER"', "1234567890123456789"));
  await visit("?open=c");
  await page.getByRole("button", { name: "Show messages" }).click();
  await shows(
    page.locator(".message :is(p, pre)"),
    "Look at\nthis order",
    "Not shown: image · image/png",
    '{\n  "order": 1234567890123456789\n}',
  );
});

test("a long request and many summaries are folded", async (t) => {
  const { server, page, visit } = await setUp(t);
  for (let index = 12; index > 0; index--) {
    await server.send(
      turn("many", { ...WORK, turn_id: `t${index}`, agoSeconds: index * 10 }),
      event("session.ended", "many"),
    );
  }
  const request = "Please read this line of the log.\n".repeat(2300).trim();
  await server.send(turn("long", { request }));
  await visit("?open=many");
  await counts(page.locator(".summary"), 5);
  await counts(page.locator(".summary details[open]"), 1);

  await visit("?open=long");
  const unfold = page.getByRole("button", { name: /Show all 78,199 characters/ });
  await unfold.waitFor();
  assert.ok((await panelHeight(page)) < 1000);
  await unfold.click();
  await shows(page.locator(".request"), request);
});

test("a live update leaves selection, focus, scroll and loaded pages alone", async (t) => {
  const { server, page, visit, press } = await setUp(t);
  const older = (index) =>
    turn("c", { turn_id: `t${index}`, request: `Request ${index}`, agoSeconds: 900 - index * 10 });
  await server.send(many(15, older));
  await visit("?open=c");
  await press("Show older turns");
  await counts(page.locator(".turn"), 15);
  assert.ok(await page.evaluate(() => document.querySelector("#detail").contains(document.activeElement)));

  const reading = page.locator(".request").getByText("Request 2", { exact: true });
  await reading.selectText();
  await reading.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const place = async () => ({
    top: Math.round((await reading.boundingBox()).y / 4),
    ...(await page.evaluate(() => ({ selected: String(getSelection()), focused: document.activeElement.tagName }))),
  });
  const before = await place();
  await server.send(event("lease.started", "c", { turn_id: "new" }));
  await counts(page.locator(".turn"), 16);
  assert.deepEqual(await place(), { ...before, selected: "Request 2" });
});
