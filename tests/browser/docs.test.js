// The API page: everything is on it, and its requests work as pasted.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { test } from "node:test";
import { promisify } from "node:util";
import { event, TOKENS, WITH_TOKENS } from "./server.js";
import { eventually, setUp, shows } from "./support.js";

test("it shows every route and schema, and its links lead somewhere", async (t) => {
  const { server, page } = await setUp(t);
  const spec = await server.call("GET", "openapi.json");
  await page.goto(`${server.url}docs/`);
  const routes = Object.values(spec.paths).flatMap(Object.values);
  const titles = [...routes.map((route) => route.summary), ...Object.keys(spec.components.schemas)];
  await eventually(async () => (await page.locator("h3").allTextContents()).sort(), titles.sort());
  const deadLinks = (links) =>
    links.map((link) => link.hash).filter((hash) => !document.getElementById(decodeURI(hash).slice(1)));
  assert.deepEqual(await page.locator("a[href^='#']").evaluateAll(deadLinks), []);
});

test("its requests work in order, each pasted into a shell with a token of its scope", async (t) => {
  const { server, page } = await setUp(t, { settings: WITH_TOKENS });
  await page.goto(`${server.url}docs`);
  await page.locator("#Schemas").waitFor();
  const requests = await page.locator("pre.request").evaluateAll((blocks) =>
    blocks.map((block) => ({
      command: block.textContent,
      scope: block.closest("article").querySelector(".scope").textContent.replace("scope: ", ""),
    })),
  );
  assert.ok(requests.length > 30);

  const faults = [];
  for (const { command, scope } of requests) {
    // The stream has no end, so only its head is read.
    const flags = command.includes(" -N ") ? "--max-time 1" : "";
    const script = `${command} -s --noproxy '*' -w '\\n%{http_code}' ${flags} || true`;
    const env = { PATH: process.env.PATH, TURNLINE_TOKEN: TOKENS[scope] ?? TOKENS.read };
    const { stdout } = await promisify(execFile)("sh", ["-c", script], { env });
    // Without a model no job fails, so there is none to retry.
    if (command.includes("JOB_ID") && stdout.includes("there is no job")) continue;
    if (!/\n20\d$/.test(stdout) || /"status":"ignored"|"warnings":\["/.test(stdout))
      faults.push(`${command}\n${stdout}`);
  }
  assert.deepEqual(faults, []);
});

test("both pages work under a proxy's path prefix", async (t) => {
  const { server, page, lists } = await setUp(t);
  const proxy = createServer(({ url, headers }, reply) => {
    if (!url.startsWith("/prefix/")) return reply.writeHead(404).end();
    request(server.url + url.slice("/prefix/".length), { headers })
      .on("response", (answer) => answer.pipe(reply.writeHead(answer.statusCode, answer.headers)))
      .on("error", () => reply.destroy())
      .end();
  }).listen(0, "127.0.0.1");
  t.after(() => proxy.close().closeAllConnections());
  await once(proxy, "listening");
  const base = `http://127.0.0.1:${proxy.address().port}/prefix/`;
  await page.goto(base);
  await shows(page.locator("#status"), "Live");
  await server.send(event("lease.started", "a"));
  await lists("a");
  await page.goto(`${base}docs/`);
  await shows(page.locator("pre.request").first(), new RegExp(base));
});
