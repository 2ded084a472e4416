// A real server and a real browser for each test.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

const BINARY = resolve(process.env.TURNLINE_BIN ?? join(import.meta.dirname, "../../target/debug/turnline"));
const FLAGS = ["gpu", "quic", "background-networking", "component-update", "sync"].map((name) => `--disable-${name}`);
// Only a failing test waits this long.
const PATIENCE_MS = 60_000;

let browser;
before(async () => {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  assert.ok(executablePath, "chromium must be on the PATH");
  browser = await chromium.launch({ executablePath, args: [...FLAGS, "--no-first-run"] });
});
after(() => browser?.close());

class Server {
  folder = mkdtempSync(join(tmpdir(), "turnline-browser-"));
  address = "127.0.0.1:0";

  get url() {
    return `http://${this.address}/`;
  }

  /** A second start takes the same port. */
  async start(database = "first.db") {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("TURNLINE_")));
    this.child = spawn(BINARY, ["serve", "--listen", this.address, "--database", database], { cwd: this.folder, env });
    this.exited = once(this.child, "exit");
    this.address = await new Promise((resolve, reject) => {
      let log = "";
      const read = (piece) => {
        const found = /listening on http:\/\/([\d.]+:\d+)\D/.exec((log += piece));
        if (found) resolve(found[1]);
      };
      this.child.stdout.on("data", read);
      this.child.stderr.on("data", read);
      this.exited.then(() => reject(new Error(`the server stopped: ${log}`)), reject);
    });
  }

  async stop() {
    this.child.kill("SIGKILL");
    await this.exited;
  }

  async call(method, path, body) {
    const headers = { connection: "close", ...(this.token && { authorization: `Bearer ${this.token}` }) };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(body) });
    assert.ok(response.ok, await response.text());
  }

  send(...events) {
    return this.call("POST", "v1/events", events.flat());
  }
}

export const event = (type, conversation_id, fields) => ({ type, conversation_id, turn_id: "t1", ...fields });

/** Starts a server and a blank page. The test fails on a script error or on anything that the policy had to block. */
export async function setUp(test, { settings = "", ...pageOptions } = {}) {
  const server = new Server();
  writeFileSync(join(server.folder, "turnline.toml"), settings);
  const context = await browser.newContext({ locale: "en-US", ...pageOptions });
  const faults = [];
  test.after(async () => {
    await context.close();
    await server.stop();
    rmSync(server.folder, { recursive: true });
    assert.deepEqual(faults, []);
  });
  await server.start();
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content.Security.Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  return {
    server,
    page,
    row: (id) => page.locator(`.row[data-id="${id}"]`),
    ids: () => page.locator(".row").evaluateAll((rows) => rows.map((row) => row.dataset.id)),
    async visit(query = "") {
      await page.goto(server.url + query);
      await page.locator("[data-status=live]").waitFor();
    },
  };
}

/** Waits until `read` gives `expected`. */
export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  let actual;
  while (!isDeepStrictEqual((actual = await read()), expected) && Date.now() < deadline) await sleep(50);
  assert.deepEqual(actual, expected);
}

/** Waits until the locator's elements have exactly these texts. */
export const shows = (locator, ...texts) => eventually(() => locator.allTextContents(), texts);
