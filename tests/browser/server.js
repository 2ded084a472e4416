// A real turnline on a database of its own, and the events that tests send it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const BINARY = resolve(process.env.TURNLINE_BIN ?? join(import.meta.dirname, "../../target/debug/turnline"));
const JWT_SECRET = "a-secret-for-the-browser-tests-only";

export const TOKENS = {
  admin: "admin-0123456789abcdef",
  ingest: "ingest-0123456789abcdef",
  read: "read-0123456789abcdef",
};
/** Settings with one token for each scope, and viewer tokens. */
export const WITH_TOKENS = [
  `[auth]\njwt_secret = "${JWT_SECRET}"`,
  ...Object.entries(TOKENS).map(
    ([name, token]) => `[[auth.tokens]]\nname = "${name}"\ntoken = "${token}"\nscopes = ["${name}"]`,
  ),
].join("\n");

export class Server {
  #folder = mkdtempSync(join(tmpdir(), "turnline-browser-"));
  #address = "127.0.0.1:0";
  #hasTokens;
  #child;
  #exited;

  constructor(settings = "") {
    writeFileSync(join(this.#folder, "turnline.toml"), settings);
    this.#hasTokens = settings.includes(WITH_TOKENS);
  }

  get url() {
    return `http://${this.#address}/`;
  }

  /** A second start takes the same port. */
  async start(command = ["serve", "--database", "first.db"]) {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("TURNLINE_")));
    this.#child = spawn(BINARY, [...command, "--listen", this.#address], { cwd: this.#folder, env });
    this.#exited = once(this.#child, "exit");
    this.#address = await new Promise((resolve, reject) => {
      let log = "";
      const read = (piece) => {
        log += piece;
        const found = /http:\/\/(127\.0\.0\.1:\d+)\D/.exec(log);
        if (found) resolve(found[1]);
      };
      this.#child.stdout.on("data", read);
      this.#child.stderr.on("data", read);
      this.#exited.then(() => reject(new Error(`the server stopped: ${log}`)), reject);
    });
  }

  async stop() {
    this.#child.kill("SIGKILL");
    await this.#exited;
  }

  async remove() {
    await this.stop();
    rmSync(this.#folder, { recursive: true });
  }

  /** A body that is a string goes as it is. */
  async call(method, path, body) {
    const headers = { connection: "close" };
    if (this.#hasTokens) headers.authorization = `Bearer ${TOKENS.admin}`;
    const response = await fetch(this.url + path, {
      method,
      headers,
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  }

  send(...events) {
    return this.call("POST", "v1/events", events.flat());
  }
}

export function event(type, conversation_id, fields) {
  const isOfTurn = !["conversation.updated", "session.ended"].includes(type);
  return { type, conversation_id, ...(isOfTurn && { turn_id: "t1" }), ...fields };
}

/** A whole turn of one second, which ended `agoSeconds` ago. */
export function turn(conversation_id, { agoSeconds = 0, ...fields } = {}) {
  const at = Date.now() - agoSeconds * 1000;
  return event("lease.ended", conversation_id, { started_at: at - 1000, at, ...fields });
}

export function many(count, make) {
  return Array.from({ length: count }, (_, index) => make(index)).flat();
}

export function viewerToken(sub, { seconds = 3600, ...claims } = {}) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const exp = Math.ceil(Date.now() / 1000) + seconds;
  const signed = `${encode({ alg: "HS256", typ: "JWT" })}.${encode({ aud: "turnline", sub, exp, ...claims })}`;
  return `${signed}.${createHmac("sha256", JWT_SECRET).update(signed).digest("base64url")}`;
}

/** A stand-in for a model. `answer(job)` gives its text, or throws to refuse the call. Returns its settings. */
export async function mockModel(test, answer) {
  const model = createServer(async (request, reply) => {
    request.resume();
    try {
      const content = await answer(request.headers["turnline-job"]);
      reply.end(JSON.stringify({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] }));
    } catch (error) {
      reply.writeHead(400).end(JSON.stringify({ error: { message: error.message } }));
    }
  });
  await once(model.listen(0, "127.0.0.1"), "listening");
  test.after(() => model.close().closeAllConnections());
  return `[models.default]\nbase_url = "http://127.0.0.1:${model.address().port}/v1"\nmodel = "mock"\n`;
}
