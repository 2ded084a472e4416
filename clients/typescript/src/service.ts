/** The HTTP calls. Each either answers, or says whether trying it again could help. */

/** A service that takes longer is taken to be away. Sending a batch twice is harmless. */
const REQUEST_TIMEOUT_MS = 5000;
/** These blame what was sent. Any other status, such as a proxy's 404 during a deploy, may pass. */
const REFUSALS = new Set([400, 403, 409, 413, 422]);

/** The same request would be refused again. */
export class Refused extends Error {}

/** The same request may succeed later. */
export class Unavailable extends Error {
  constructor(
    cause: string,
    readonly retryAfterMs = 0,
  ) {
    super(cause);
  }
}

export interface EventResult {
  warnings?: string[];
}

export interface StoredTurn {
  turn_id: string;
  state: string;
  attempt?: number;
}

export class Service {
  readonly #url: string;
  readonly #headers = new Headers({ "content-type": "application/json" });
  #request = new AbortController();

  constructor(url: string, token: string | undefined) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url) || new URL(url).username) {
      throw new TypeError("turnline's URL must look like http://127.0.0.1:7411");
    }
    this.#url = url.replace(/\/+$/, "");
    if (token) this.#headers.set("authorization", `Bearer ${token.trim()}`);
  }

  /** Stores all of the events or none, and returns a result for each. */
  postEvents(bodies: string[]): Promise<EventResult[]> {
    return this.#call("/v1/events", `[${bodies.join(",")}]`, "results");
  }

  newestTurns(conversationId: string): Promise<StoredTurn[]> {
    return this.#call(`/v1/conversations/${encodeURIComponent(conversationId)}/turns`, null, "items");
  }

  /** Drops the request that is under way, which would keep the process alive. */
  hangUp(): void {
    this.#request.abort(new Error("the client closed"));
  }

  async #call<Item>(path: string, body: string | null, listName: string): Promise<Item[]> {
    const { reply, text } = await this.#fetch(path, body);
    const fields = parseObject(text);
    if (reply.ok) {
      const list = fields[listName];
      if (!Array.isArray(list)) throw new Unavailable("the reply is not turnline's; check the URL");
      return list as Item[];
    }
    const cause = `${String(reply.status)} ${typeof fields.detail === "string" ? fields.detail : reply.statusText}`;
    if (REFUSALS.has(reply.status) || (body === null && reply.status === 404)) throw new Refused(cause);
    throw new Unavailable(cause, Number(reply.headers.get("retry-after")) * 1000 || 0);
  }

  async #fetch(path: string, body: string | null): Promise<{ reply: Response; text: string }> {
    const request = new AbortController();
    this.#request = request;
    const timer = setTimeout(() => {
      request.abort(new Error("timed out"));
    }, REQUEST_TIMEOUT_MS);
    try {
      const reply = await fetch(this.#url + path, {
        method: body === null ? "GET" : "POST",
        headers: this.#headers,
        body,
        // Following one would turn the POST into a GET, and drop the events.
        redirect: "manual",
        signal: request.signal,
      });
      return { reply, text: await reply.text() };
    } catch (error) {
      throw new Unavailable(String(error instanceof Error && error.cause instanceof Error ? error.cause : error));
    } finally {
      clearTimeout(timer);
    }
  }
}

function parseObject(text: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return {};
  }
}
