import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { test } from "node:test";
import { event, eventually, setUp, shows } from "./support.js";

test("filters live in the URL and apply to streamed rows", async (t) => {
  const { server, page, ids, visit } = await setUp(t);
  await server.send(
    event("lease.started", "a", { project_id: "shop", request: "Export the invoices", task_id: "billing" }),
    event("review.requested", "a"),
    event("lease.started", "b", { project_id: "shop", origin: "scheduled" }),
    event("lease.started", "c", { project_id: "blog" }),
  );
  await visit("?sort=attention");
  await eventually(ids, ["a", "c", "b"]);
  await page.selectOption("#project_id", "shop");
  await eventually(ids, ["a", "b"]);
  await shows(page.locator("#totals .name"), "Project total", "billing");
  await page.selectOption("#origin", "scheduled");
  await eventually(ids, ["b"]);
  assert.equal(new URL(page.url()).search, "?sort=attention&project_id=shop&origin=scheduled");
  await page.goBack();
  await eventually(ids, ["a", "b"]);

  await visit("?state=running");
  assert.equal(await page.inputValue("#state"), "running");
  await server.send(event("lease.ended", "c"));
  await eventually(ids, ["b"]);

  await visit();
  await page.fill("#q", "invoi");
  await eventually(ids, ["a"]);
  assert.equal(new URL(page.url()).search, "?q=invoi");
  await server.send(event("lease.started", "d"), event("lease.started", "e", { request: "Invoice totals" }));
  await eventually(ids, ["e", "a"]);
});

test("it asks for a token until it has one that may read", async (t) => {
  const tokens = { ingest: "ingest-0123456789abcdef", read: "read-0123456789abcdef" };
  const table = ([scope, token]) => `[[auth.tokens]]\nname = "${scope}"\ntoken = "${token}"\nscopes = ["${scope}"]\n`;
  const { server, page, ids, visit } = await setUp(t, { settings: Object.entries(tokens).map(table).join("") });
  server.token = tokens.ingest;
  await server.send(event("lease.started", "a"));
  await page.goto(server.url);
  const enter = async (token) => {
    await page.fill("#token", token);
    await page.keyboard.press("Enter");
  };
  await enter("wrong");
  await shows(page.locator("#token-error"), "That token was not accepted.");
  await enter(tokens.ingest);
  await shows(page.locator("#token-error"), "That token lacks the read scope.");
  await enter(tokens.read);
  await eventually(ids, ["a"]);
  await visit();
  await server.send(event("lease.started", "b"));
  await eventually(ids, ["b", "a"]);
});

test("10,000 conversations keep the DOM small, down to the last", async (t) => {
  const { server, page, ids, visit } = await setUp(t);
  const first = Date.now() - 60_000;
  for (let from = 0; from < 10_000; from += 1000) {
    const made = (_, n) => event("lease.started", `c${from + n}`, { at: first + from + n });
    await server.send(Array.from({ length: 1000 }, made));
  }
  await visit();
  assert.equal((await ids())[0], "c9999");
  await page.focus("#list");
  for (let listed = 0; listed < 10_000;) {
    await page.keyboard.press("End");
    const size = async () => Number(await page.locator(".row").last().getAttribute("aria-setsize"));
    await eventually(async () => (await size()) > listed, true);
    listed = await size();
  }
  await page.keyboard.press("End");
  await eventually(async () => (await ids()).at(-1), "c0");
  assert.ok((await page.locator("*").count()) < 600);
});

test("the keyboard opens and closes a row", async (t) => {
  const { server, page, visit } = await setUp(t);
  await server.send(event("lease.started", "a"), event("lease.started", "b"));
  await visit();
  await page.focus("#list");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await shows(page.locator("#detail-title:focus"), "a");
  await page.keyboard.press("Escape");
  await shows(page.locator("#list:focus .active .title"), "a");
});

for (const [locale, query, texts] of [
  ["hu-HU", "", ["Várakozik", "Válaszra vár"]],
  ["en-US", "?lang=zh", ["等待中", "等待回答"]],
]) {
  test(`the page and the server's lines share a language: ${query || locale}`, async (t) => {
    const { server, row, visit } = await setUp(t, { locale });
    await visit(query);
    await server.send(event("question.asked", "c"));
    await shows(row("c").locator(".state, .subtitle"), ...texts);
  });
}

test("the empty state's command makes a row", async (t) => {
  const { server, page, ids, visit } = await setUp(t);
  await visit();
  const [, url, , body] = (await page.textContent("#empty pre")).split("'");
  assert.equal(url, `${server.url}v1/events`);
  await server.send(JSON.parse(body));
  await eventually(ids, ["c1"]);
});

test("both pages work under a proxy's path prefix", async (t) => {
  const { server, page, ids } = await setUp(t);
  const proxy = createServer(({ url, headers }, reply) => {
    if (!url.startsWith("/prefix/")) return reply.writeHead(404).end();
    request(server.url + url.slice("/prefix/".length), { headers })
      .on("response", (answer) => answer.pipe(reply.writeHead(answer.statusCode, answer.headers)))
      .on("error", () => reply.destroy())
      .end();
  }).listen(0, "127.0.0.1");
  t.after(() => proxy.close().closeAllConnections());
  await once(proxy, "listening");
  await page.goto(`http://127.0.0.1:${proxy.address().port}/prefix/`);
  await shows(page.locator("#status"), "Live");
  await server.send(event("lease.started", "a"));
  await eventually(ids, ["a"]);
  await page.getByRole("link", { name: "API" }).click();
  await shows(page.locator("#Schemas"), "Schemas");
});

test("the viewer shows every route and schema, and its links lead somewhere", async (t) => {
  const { server, page } = await setUp(t);
  const spec = await (await fetch(`${server.url}openapi.json`)).json();
  await page.goto(`${server.url}docs`);
  const routes = Object.values(spec.paths).flatMap(Object.values);
  const titles = [...routes.map((route) => route.summary), ...Object.keys(spec.components.schemas)];
  await eventually(async () => (await page.locator("h3").allTextContents()).sort(), titles.sort());
  const dead = (links) =>
    links.map((link) => link.hash).filter((hash) => !document.getElementById(decodeURI(hash).slice(1)));
  assert.deepEqual(await page.locator("a[href^='#']").evaluateAll(dead), []);
});
