// What rows show, and how they are found.

import assert from "node:assert/strict";
import { test } from "node:test";
import { event, many, turn } from "./server.js";
import { counts, eventually, setUp, shows } from "./support.js";

const PHONE = { viewport: { width: 320, height: 640 } };
const FIXED = "Restored the VAT line in the export.";

test("a row shows its name, place, tags and usage, and links back to its host", async (t) => {
  const { server, page, row, visit } = await setUp(t, { permissions: ["clipboard-read", "clipboard-write"] });
  const metadata = { host: "codex", branch: "fix-vat", resume: "codex resume 7" };
  await server.send(
    turn("c", { agoSeconds: 9, project_id: "shop", request: "Why is the VAT line missing?", result: FIXED }),
    event("usage.recorded", "c", { event_id: "u", input_tokens: 12_000, output_tokens: 300, cost_usd: 0.25 }),
    turn("c", { turn_id: "t2", request: "Thanks" }),
    event("conversation.updated", "c", { tags: ["billing"], pinned: true, metadata, url: "https://app.example/c/7" }),
  );
  await visit();
  await shows(row("c").locator(".title"), "Why is the VAT line missing?");
  await shows(row("c").locator(".about > *"), "shop", "codex", "fix-vat", "billing", "12K tokens · $0.25");
  await shows(row("c").locator(".previous"), `Before: ${FIXED}`);
  await counts(row("c").getByRole("img", { name: "Pinned" }), 1);
  assert.equal(
    await page.getByRole("link", { name: "Open in its app" }).getAttribute("href"),
    "https://app.example/c/7",
  );
  await page.getByRole("button", { name: "Copy the command" }).click();
  await eventually(() => page.evaluate(() => navigator.clipboard.readText()), "codex resume 7");
});

test("rows that need a person come first with their reason, then pinned ones, and can be acknowledged", async (t) => {
  const { server, page, row, lists, visit, press } = await setUp(t);
  await server.send(
    turn("pinned", { agoSeconds: 90 }),
    event("conversation.updated", "pinned", { pinned: true }),
    event("lease.started", "hidden", { at: Date.now() - 60_000 }),
    turn("hidden", { turn_id: "t2", agoSeconds: 50 }),
    event("question.asked", "hidden", { text: "Which year?", at: Date.now() - 40_000 }),
    turn("failed", { agoSeconds: 30, state: "failed", error: "The disk is full" }),
    turn("new"),
  );
  await visit();
  await lists("hidden", "failed", "pinned", "new");
  await shows(row("hidden").locator(".state, .subtitle"), "Waiting", "Which year?");
  await shows(row("failed").locator(".state, .subtitle"), "Failed", "The disk is full");
  await press("Acknowledge");
  await page.mouse.move(0, 0);
  await lists("hidden", "pinned", "new", "failed");
  await page.uncheck("#sort");
  await lists("pinned", "new", "failed", "hidden");
});

test("filters live in the URL and apply to streamed rows", async (t) => {
  const { server, page, lists, visit } = await setUp(t);
  await server.send(
    event("lease.started", "a", { project_id: "shop", task_id: "billing" }),
    event("review.requested", "a"),
    event("lease.started", "b", { project_id: "shop", origin: "scheduled" }),
    event("lease.started", "c", { project_id: "blog" }),
  );
  await visit("?project_id=shop");
  await lists("a", "b");
  await shows(page.locator("#totals .name"), "Project total", "billing");
  await page.selectOption("#origin", "scheduled");
  await lists("b");
  assert.equal(new URL(page.url()).search, "?project_id=shop&origin=scheduled");
  await page.goBack();
  await lists("a", "b");

  await visit("?state=running");
  await lists("c", "b");
  await server.send(event("lease.ended", "c"));
  await lists("b");
});

test("a search shows its snippet and follows new words, and Back undoes clearing it", async (t) => {
  const { server, page, row, lists, visit } = await setUp(t);
  await server.send(
    turn("a", { agoSeconds: 9, request: "Fix checkout", answer: "The coupon was applied twice." }),
    turn("b"),
  );
  await visit();
  await page.fill("#q", "coupon");
  await lists("a");
  await shows(row("a").locator(".snippet"), /coupon was applied/);
  await server.send(event("lease.started", "d"), event("lease.started", "e", { request: "List the coupons" }));
  await lists("e", "a");
  await page.fill("#q", "");
  await counts(page.locator(".row"), 4);
  await page.goBack();
  await lists("e", "a");
  assert.equal(await page.inputValue("#q"), "coupon");
});

test("the project menu finds projects that no loaded row has", async (t) => {
  const { server, page, lists, visit, press } = await setUp(t);
  await server.send(
    many(39, (index) => turn(`old${index}`, { agoSeconds: 9000, project_id: `archive-${index}` })),
    many(210, (index) => turn(`new${index}`, { project_id: "busy" })),
  );
  await visit();
  await press("All projects");
  await counts(page.locator(".choices small"), 40);
  await page.keyboard.type("ve-27");
  await shows(page.locator(".choices .long-name"), "archive-27");
  await page.locator(".choices button").click();
  await lists("old27");
});

test("long names keep their ends in sight, and a phone shows the project", async (t) => {
  const { server, page, row, visit } = await setUp(t, PHONE);
  const long = "warehouse-nightly-export-of-all-customer-orders";
  await server.send(turn("c", { task_id: `${long}-east`, project_id: `/srv/projects/${long}-west` }));
  await visit();
  await shows(row("c").locator(".end"), /east$/, /west$/);
  const isInSight = (end) => {
    const box = end.getBoundingClientRect();
    const line = end.closest(".heading, .about").getBoundingClientRect();
    return box.width > 0 && box.right <= line.right && box.bottom <= line.bottom;
  };
  for (const end of await page.locator(".row .end").all()) assert.ok(await end.evaluate(isInSight));
});

test("the count leads to its rows, out of a search and from under a phone's panel", async (t) => {
  const { server, page, row, lists, visit } = await setUp(t, PHONE);
  await server.send(turn("found", { request: "Fix checkout" }), event("question.asked", "asking"));
  await visit("?q=checkout&open=found");
  await page.click("#waiting");
  await lists("asking");
  assert.ok(await row("asking").isVisible());
});

test("what stands in for rows is true", async (t) => {
  const { server, page, lists, visit, press } = await setUp(t);
  await server.send(turn("done"));
  for (const [query, cause] of [
    ["?sort=bogus", /sort/],
    [`?q=${many(33, (index) => `word${index}`).join("+")}`, /q /],
    ["?state=bogus", /state/],
  ]) {
    await visit(query);
    await shows(page.locator(".prompt h2, .prompt .error"), "These filters cannot be used", cause);
  }
  await press("Clear filters");
  await lists("done");
  await visit("?state=completed");
  await lists("done");

  await server.stop();
  await page.selectOption("#state", "running");
  await shows(page.locator(".failure p"), "This could not be loaded.");
  await lists();
  await server.start();
  await shows(page.locator(".prompt h2"), "Nothing matches these filters");
});

test("the keyboard opens and closes a row, and Back does not bring the panel again", async (t) => {
  const { server, page, row, lists, visit } = await setUp(t);
  await server.send(event("lease.started", "a"), event("lease.started", "b"), turn("ended"));
  await visit();
  await page.selectOption("#state", "running");
  await lists("b", "a");
  await row("b").locator(".title").focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await shows(page.locator("#detail-title:focus"), "a");
  await page.keyboard.press("Escape");
  await shows(page.locator(".title:focus"), "a");
  await page.goBack();
  await counts(page.locator(".row"), 3);
  assert.equal(page.url(), server.url);
});

test("the page and the server's lines share a language", async (t) => {
  const { server, row, visit } = await setUp(t, { locale: "hu-HU" });
  await visit();
  await server.send(event("question.asked", "c"));
  await shows(row("c").locator(".state, .subtitle"), "Várakozik", "Válaszra vár");
  await visit("?lang=zh");
  await shows(row("c").locator(".state, .subtitle"), "等待中", "等待回答");
});

test("the empty list's command makes a row", async (t) => {
  const { server, page, lists, visit } = await setUp(t);
  await visit();
  const [, url, , body] = (await page.textContent(".prompt pre")).split("'");
  assert.equal(url, `${server.url}v1/events`);
  await server.send(JSON.parse(body));
  await lists("c1");
});
