// The list follows the service, through waits, outages and many tabs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { event, many, turn } from "./server.js";
import { counts, eventually, setUp, shows } from "./support.js";

test("running time ticks without a request, and stands still during a wait", async (t) => {
  const { server, page, row, visit } = await setUp(t);
  const now = Date.now();
  await page.clock.setFixedTime(now);
  await visit();
  await server.send(
    event("lease.started", "busy"),
    event("lease.started", "held", { at: now - 60_000 }),
    event("question.asked", "held", { at: now - 51_000 }),
  );
  await counts(page.locator(".row"), 2);
  await page.route("**/v1/**", (route) => route.abort());

  await page.clock.setFixedTime(now + 2 * 3_600_000);
  await shows(row("busy").locator(".figure"), /^2h/);
  await shows(row("held").locator(".figure"), "9s");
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
  await eventually(() => page.title(), "(1) turnline");
  await server.send(event("approval.resolved", "c"));
  await shows(row("c").locator(".subtitle"), "Reading the schema");
  await eventually(() => page.title(), "turnline");
});

test("it catches up after a restart, and lists again when the database is another", async (t) => {
  const { server, page, row, lists, visit } = await setUp(t);
  await visit();
  await server.send(event("lease.started", "lost"), turn("deleted"));
  await counts(page.locator(".row"), 2);
  let isAway = false;
  await page.route("**/v1/stream*", (route) => (isAway ? route.abort() : route.continue()));
  async function whileAway(database, change) {
    isAway = true;
    await server.stop();
    await shows(page.locator("#status"), "Reconnecting");
    await server.start(["serve", "--database", database]);
    await change();
    isAway = false;
    await shows(page.locator("#status"), "Live");
  }

  await whileAway("first.db", async () => {
    await server.send(turn("new"));
    await server.call("DELETE", "v1/conversations/deleted");
  });
  await lists("lost", "new");
  await shows(row("lost").locator(".state, .caveat"), "Interrupted", "unavailable");

  await whileAway("second.db", () => server.send(turn("other")));
  await lists("other");
});

test("a silent connection is replaced", async (t) => {
  const { server, page, lists, visit } = await setUp(t);
  await page.clock.install();
  await visit();
  const replaced = page.waitForRequest("**/v1/stream*");
  await page.clock.fastForward("01:00");
  await replaced;
  await server.send(event("lease.started", "c"));
  await lists("c");
});

test("seven tabs share one stream, and go on when its holder closes", async (t) => {
  const world = await setUp(t);
  await world.server.send(turn("a", { agoSeconds: 9 }));
  const tabs = [world];
  while (tabs.length < 7) tabs.push(await world.newTab());
  for (const tab of tabs) await tab.visit();
  await world.server.send(turn("b", { agoSeconds: 5 }));
  for (const tab of tabs) await tab.lists("b", "a");

  await tabs.pop().page.goto("about:blank");
  await world.server.send(turn("c"));
  for (const tab of tabs) await tab.lists("c", "b", "a");
  await world.row("a").click();
  await shows(world.page.locator(".turn .state"), "Finished");
});

test("a row that starts to need a person notifies once across tabs, and only after opting in", async (t) => {
  const { server, context, newTab, visit, press, page, lists } = await setUp(t);
  const notified = [];
  await context.exposeFunction("record", (text) => notified.push(text));
  await context.addInitScript(() => {
    window.Notification = class {
      static permission = "granted";
      static requestPermission = async () => "granted";
      constructor(title, { body }) {
        window.record(`${title}: ${body}`);
      }
    };
  });
  await visit();
  await server.send(event("question.asked", "before"));
  await lists("before");
  await press("Desktop notifications");
  await counts(page.locator("#notify[aria-pressed=true]"), 1);
  const other = await newTab();
  await other.visit();
  await shows(other.page.locator("#waiting"), "1 needs you");

  await server.send(event("lease.started", "c", { request: "Ship the release" }));
  await server.send(event("approval.requested", "c", { text: "Push the tag?" }));
  await server.send(event("conversation.updated", "c", { pinned: true }), turn("last"));
  await lists("before", "c", "last");
  await other.lists("before", "c", "last");
  await eventually(() => notified, ["Ship the release: Waiting · Push the tag?"]);
});

test("rows hold their places under the pointer", async (t) => {
  const { server, page, row, lists, visit } = await setUp(t);
  await server.send(event("lease.started", "a"), event("lease.started", "b"));
  await visit();
  await row("a").hover();
  await server.send(event("lease.ended", "a"));
  await shows(row("a").locator(".state"), "Finished");
  await lists("b", "a");
  assert.ok(await page.getByRole("button", { name: "Show updates" }).isVisible());
  await page.mouse.move(0, 0);
  await lists("a", "b");
});

test("a long list keeps the page small down to its last row, and its place when it is listed again", async (t) => {
  const { server, page, ids, visit, newTab, row } = await setUp(t);
  await server.send(many(900, (index) => turn(`c${index}`, { agoSeconds: index * 10 })));
  await visit();
  await row("c0").locator(".title").focus();
  await eventually(async () => {
    await page.keyboard.press("End");
    return (await ids()).at(-1);
  }, "c899");
  assert.ok((await page.locator("*").count()) < 1000);

  // Another tab takes the stream over, which makes this one list again.
  const relisted = page.waitForResponse(/conversations\?.*cursor=/);
  await (await newTab()).visit();
  await relisted;
  await server.send(event("conversation.updated", "c899", { title: "Still here" }));
  await shows(row("c899").locator(".title:focus"), "Still here");
});
