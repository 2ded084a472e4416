// Tokens: who may see and change what, and whose read marks are shown.

import assert from "node:assert/strict";
import { test } from "node:test";
import { event, TOKENS, turn, viewerToken, WITH_TOKENS } from "./server.js";
import { counts, setUp, shows } from "./support.js";

async function twoUsers(t) {
  const world = await setUp(t, { settings: WITH_TOKENS });
  await world.server.send(
    turn("a", { agoSeconds: 9, user_id: "ada", project_id: "aardvark" }),
    turn("b", { user_id: "bob", project_id: "badger" }),
  );
  return world;
}

test("it asks for a token until it has one that may read", async (t) => {
  const { server, page, lists, visit, signIn } = await twoUsers(t);
  await page.goto(server.url);
  await signIn("wrong");
  await shows(page.locator("#token-error"), "That token was not accepted.");
  await signIn(TOKENS.ingest);
  await shows(page.locator("#token-error"), "That token lacks the read scope.");
  await signIn(TOKENS.read);
  await lists("b", "a");
  await visit("?open=a");
  await counts(page.locator(".turn"), 1);
  await shows(page.locator(".overview button"));
});

test("an expired token is called so, and the next viewer starts with a clean slate", async (t) => {
  const { server, page, lists, signIn } = await twoUsers(t);
  await page.goto(`${server.url}?project_id=aardvark&open=a`);
  await page.locator("#token").waitFor();
  await signIn(viewerToken("ada", { seconds: 3 }));
  await lists("a");
  await shows(page.locator("#token-error"), "That token has expired.");
  assert.doesNotMatch(await page.content(), /aardvark/);
  await signIn(viewerToken("bob"));
  await lists("b");
  assert.doesNotMatch(page.url() + (await page.content()), /aardvark/);
});

test("a viewer who may edit renames, pins, archives and deletes their own rows only", async (t) => {
  const { server, page, row, lists, press, signIn } = await twoUsers(t);
  await page.goto(`${server.url}?open=b`);
  await signIn(viewerToken("ada", { edit: true, projects: ["badger"] }));
  await counts(page.locator(".turn"), 1);
  await shows(page.locator(".overview button"));

  await row("a").click();
  await press("Rename");
  await page.getByRole("textbox", { name: "Name" }).fill("Feeding times");
  await page.keyboard.press("Enter");
  await shows(row("a").locator(".title"), "Feeding times");
  await shows(page.locator("#detail-title"), "Feeding times");
  await press("Pin");
  await lists("a", "b");
  await press("Archive");
  await lists("b");
  await page.selectOption("#show", "archived");
  await lists("a");
  await press("Delete");
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await shows(page.locator(".prompt h2, #detail"), "Nothing matches these filters");
});

test("read marks follow a viewer to another browser, whatever its clock says", async (t) => {
  const { server, page, row, signIn, newTab } = await twoUsers(t);
  await page.clock.setFixedTime(Date.now() + 86_400_000);
  await page.goto(server.url);
  await signIn(viewerToken("ada"));
  // With another token, a tab shares nothing with the first but the service.
  const other = await newTab();
  await other.page.goto(server.url);
  await other.signIn(viewerToken("ada", { seconds: 7200 }));
  await counts(row("a").locator(".unread"), 1);

  await other.row("a").click();
  await counts(row("a").locator(".unread"), 0);
  await other.press("Close");
  await counts(other.page.locator("#detail"), 0);
  await server.send(event("question.asked", "a", { turn_id: "t2" }));
  await counts(row("a").locator(".unread"), 1);
});
