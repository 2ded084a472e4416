// A real server and a real browser for each test.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";
import { Server } from "./server.js";

/** Only a failing test waits this long. */
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

let browser;
before(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
});
after(() => browser?.close());

/** One page of the browser, with shorthands for what tests do on it. */
function tabOf(server, page) {
  const ids = () => page.locator(".row:not(.left)").evaluateAll((rows) => rows.map((row) => row.dataset.id));
  return {
    page,
    ids,
    row: (id) => page.locator(`.row[data-id="${id}"]`),
    lists: (...expected) => eventually(ids, expected),
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    async visit(query = "") {
      await page.goto(server.url + query);
      await shows(page.locator("#status"), /Live|Élő|实时/);
    },
    async signIn(token) {
      await page.fill("#token", token);
      await page.keyboard.press("Enter");
    },
  };
}

/** Starts a server and a blank page. The test fails on a script error, or on anything that the policy had to block. */
export async function setUp(test, { settings, command, ...contextOptions } = {}) {
  const server = new Server(settings);
  const context = await browser.newContext({ locale: "en-US", timezoneId: "UTC", ...contextOptions });
  const faults = [];
  test.after(async () => {
    await context.close();
    await server.remove();
    assert.deepEqual(faults, []);
  });
  await server.start(command);
  context.setDefaultTimeout(PATIENCE_MS);
  context.on("weberror", (fault) => faults.push(fault.error().stack));
  context.on("console", (line) => {
    if (/Content.Security.Policy|Trusted/.test(line.text())) faults.push(line.text());
  });
  const newTab = async () => tabOf(server, await context.newPage());
  return { server, context, newTab, ...(await newTab()) };
}

/** Waits until `read` gives `expected`. */
export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  let actual = await read();
  while (!isDeepStrictEqual(actual, expected) && Date.now() < deadline) {
    await sleep(30);
    actual = await read();
  }
  assert.deepEqual(actual, expected);
}

/** Waits until the locator's elements have exactly these texts, each given as a string or a pattern. */
export function shows(locator, ...expected) {
  const asExpected = (text, index) => (expected[index]?.test?.(text) ? expected[index] : text);
  return eventually(async () => (await locator.allTextContents()).map(asExpected), expected);
}

export function counts(locator, expected) {
  return eventually(() => locator.count(), expected);
}
