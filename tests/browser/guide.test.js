// The list that docs/integrating.md has a product's own page keep.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { event, turn, viewerToken, WITH_TOKENS } from "./server.js";
import { eventually, setUp } from "./support.js";

const GUIDE = readFileSync(join(import.meta.dirname, "../../docs/integrating.md"), "utf8");
const SNIPPET = /```js\n(.*?)```/s.exec(GUIDE)[1];

/** What the snippet leaves to its page. */
const SURROUNDINGS = `
  const rows = (window.rows = new Map());
  const show = (row) => rows.set(row.id, row.state);
  const remove = (id) => rows.delete(id);
  const replaceAll = (items) => (rows.clear(), items.forEach(show));
  const turnline = location.origin;
`;

test("the guide's snippet follows a user's rows, also past the end of its first token", async (t) => {
  const { server, page } = await setUp(t, { settings: WITH_TOKENS });
  const holds = (rows) => eventually(() => page.evaluate("Object.fromEntries(rows)"), rows);
  await server.send(turn("a", { user_id: "ada" }), turn("b", { user_id: "bob" }));
  let tokenCount = 0;
  await page.exposeFunction("fetchViewerToken", () => viewerToken("ada", { seconds: tokenCount++ ? 3600 : 3 }));
  await page.route("**/product", (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.goto(`${server.url}product`);
  await page.addScriptTag({ content: SURROUNDINGS + SNIPPET });
  await holds({ a: "finished" });

  await server.send(event("lease.started", "c", { user_id: "ada" }));
  await holds({ a: "finished", c: "running" });
  await eventually(() => tokenCount, 2);
  await server.send(event("conversation.updated", "a", { archived: true }));
  await holds({ c: "running" });
  await server.call("DELETE", "v1/conversations/c");
  await holds({});
});
