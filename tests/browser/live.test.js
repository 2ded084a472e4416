import assert from "node:assert/strict";
import { test } from "node:test";
import { event, eventually, setUp, shows } from "./support.js";

test("running time ticks without a request, and stands still during a wait", async (t) => {
  const { server, page, row, visit } = await setUp(t);
  const now = Date.now();
  await server.send(
    event("lease.started", "busy"),
    event("lease.started", "held", { at: now - 60_000 }),
    event("question.asked", "held", { at: now - 51_000 }),
  );
  await page.clock.setFixedTime(now);
  await visit();
  const requests = [];
  page.on("request", (request) => request.url().includes("/v1/") && requests.push(request.url()));
  const hours = async (id) => (await row(id).locator(".figure").textContent()).split(" ")[0];

  await page.clock.setFixedTime(now + 2 * 3_600_000);
  await eventually(() => hours("busy"), "2h");
  await shows(row("held").locator(".figure"), "9s");
  assert.deepEqual(requests, []);

  await server.send(event("question.resolved", "held"));
  await shows(row("held").locator(".state"), "Running");
  await page.clock.setFixedTime(now + 3 * 3_600_000);
  await eventually(() => hours("held"), "1h");
});

test("an approval pins the line and is counted in the title", async (t) => {
  const { server, page, row, visit } = await setUp(t);
  await visit();
  await server.send(
    event("lease.started", "c"),
    event("approval.requested", "c", { text: "Run the migration?" }),
    event("round", "c", { narration: "Reading the schema" }),
  );
  await shows(row("c").locator(".subtitle"), "Run the migration?");
  assert.equal(await page.title(), "(1) turnline");
  await server.send(event("approval.resolved", "c"));
  await shows(row("c").locator(".subtitle"), "Reading the schema");
  assert.equal(await page.title(), "turnline");
});

test("an outcome arrives unread, and opening the row shows the whole turn", async (t) => {
  const { server, page, row, visit } = await setUp(t);
  await server.send(event("lease.started", "c"), event("round", "c", { narration: "Reading the exporter" }));
  await visit();
  const outcome = "Restored the VAT line in the export.";
  await server.send(
    event("tool.finished", "c", { tool: "write_file", path: "src/export.py" }),
    event("lease.ended", "c", { answer: outcome }),
  );
  await shows(row("c").locator(".subtitle, .chip"), outcome, "±1 file");
  assert.equal(await row("c").locator(".unread").count(), 1);
  await row("c").click();
  await shows(
    page.locator(".trail span span, .files li, .outcome p"),
    "Reading the exporter",
    "src/export.py",
    outcome,
  );
  await visit();
  await shows(row("c").locator(".title, .unread"), "c");
});

test("an open row follows its turn, and says why there is no outcome", async (t) => {
  const { server, page, visit } = await setUp(t);
  await server.send(event("lease.started", "c"));
  await visit("?open=c");
  await shows(page.locator(".turn .state"), "Running");
  await server.send(event("lease.ended", "c", { state: "cancelled" }));
  await shows(page.locator(".turn .muted"), "No outcome: the turn was cancelled.");
  await server.call("DELETE", "v1/conversations/c");
  await shows(page.locator(".gone"), "There is no such conversation.");
});

test("it catches up after a restart, and lists again when the database is another", async (t) => {
  const { server, page, row, ids, visit } = await setUp(t);
  await server.send(event("lease.started", "lost"), event("lease.started", "deleted"));
  await visit();
  const whileAway = async (database, change) => {
    await page.route("**/v1/stream*", (route) => route.abort());
    await server.stop();
    await shows(page.locator("#status"), "Reconnecting");
    await server.start(database);
    await change();
    await page.unrouteAll();
    await shows(page.locator("#status"), "Live");
  };

  await whileAway("first.db", async () => {
    await server.send(event("lease.started", "new"));
    await server.call("DELETE", "v1/conversations/deleted");
  });
  await eventually(ids, ["new", "lost"]);
  await shows(row("lost").locator(".state, .caveat"), "Interrupted", "unavailable");

  await whileAway("second.db", () => server.send(event("lease.started", "other")));
  await eventually(ids, ["other"]);
});

test("a silent connection is replaced", async (t) => {
  const { server, page, ids, visit } = await setUp(t);
  await page.clock.install();
  await visit();
  const replaced = page.waitForRequest("**/v1/stream*");
  await page.clock.fastForward("01:00");
  await replaced;
  await server.send(event("lease.started", "c"));
  await eventually(ids, ["c"]);
});

test("rows hold their places under the pointer", async (t) => {
  const { server, page, row, ids, visit } = await setUp(t);
  await server.send(event("lease.started", "a"), event("lease.started", "b"));
  await visit();
  await row("a").hover();
  await server.send(event("lease.started", "c"), event("lease.ended", "a"));
  await shows(row("a").locator(".state"), "Finished");
  assert.deepEqual(await ids(), ["b", "a"]);
  assert.ok(await page.getByRole("button", { name: "Show updates" }).isVisible());
  await page.mouse.move(0, 0);
  await eventually(async () => (await ids()).map((id) => id === "b"), [false, false, true]);
});
