// The board of tasks, the report, and the demo that fills them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { event } from "./server.js";
import { counts, eventually, setUp, shows } from "./support.js";

test("the board shows schedules and runs, failures first, with their output", async (t) => {
  const { server, page, visit, press } = await setUp(t);
  await visit("?view=tasks");
  await shows(page.locator(".prompt h2"), "No tasks yet");
  await server.call("PUT", "v1/tasks/backup", { every_seconds: 7200 });
  await server.call("PUT", "v1/tasks/export", { schedule: "0 2 * * *", tz: "Asia/Kolkata" });
  for (let run = 0; run < 11; run++) await server.call("POST", "v1/ping/export", "Exported 3 invoices");
  await server.call("POST", "v1/ping/export/3", "Loading March\nERROR: the disk is full\n");

  await shows(page.locator(".task .name"), "export", "backup");
  await shows(page.locator(".task .schedule"), "0 2 * * * Asia/Kolkata", "every 2 hours");
  await shows(page.locator(".task .due").last(), /^in [12]h/);
  await counts(page.locator(".strip button"), 10);
  await counts(page.locator(".strip li:last-child [data-state=failed]"), 1);
  await press("Show output");
  await shows(page.locator(".output > *"), "Exit code 3", /Loading March\nERROR: the disk is full/);

  await server.call("POST", "v1/ping/export", "Exported 4 invoices");
  await shows(page.locator(".task .name"), "backup", "export");
});

test("the report charts local days, groups them, follows changes and gives CSV", async (t) => {
  const { server, page, visit, press } = await setUp(t, { timezoneId: "Asia/Kolkata" });
  const at = (time) => ({ at: `2026-03-04T${time}:00Z` });
  await server.send(
    event("lease.started", "c", { ...at("18:00"), project_id: "shop", user_id: "ada" }),
    event("question.asked", "c", at("18:20")),
    event("question.resolved", "c", at("18:40")),
    event("lease.ended", "c", at("19:10")),
  );
  await visit("?view=report&from=2026-03-03&to=2026-03-05");
  const titles = () => page.locator("[data-state=running] .column").evaluateAll((days) => days.map((day) => day.title));
  await eventually(titles, ["Mar 3, 2026 · 0s", "Mar 4, 2026 · 20m 00s", "Mar 5, 2026 · 30m 00s"]);
  await server.send(event("usage.recorded", "c", { event_id: "u", input_tokens: 1200, cost_usd: 1.5 }));
  await shows(page.locator("tbody tr > *"), "shop", "50m 00s", "20m 00s", "1", "0", "1,200", "$1.50");
  await page.selectOption("#group_by", "user");
  await shows(page.locator("tbody th"), "ada");

  const [download] = await Promise.all([page.waitForEvent("download"), press("CSV")]);
  assert.match(readFileSync(await download.path(), "utf8"), /ada"?,3000000,1200000/);
  await page.fill("#from", "2026-03-05");
  await shows(page.locator(".tiles dd").first(), "30m 00s");
  await page.fill("#from", "2026-03-09");
  await shows(page.locator(".failure p, .chart"), /from|to/);
});

test("the demo fills every view", async (t) => {
  const { page, visit } = await setUp(t, { command: ["demo"] });
  await visit();
  for (const part of ["[data-attention]", ".host", ".branch", ".tag", ".usage", ".previous", ".action"]) {
    await page.locator(`#rows ${part}`).first().waitFor({ state: "attached" });
  }
  await page.getByRole("link", { name: "Tasks" }).click();
  await page.locator(".strip [data-state=failed]").first().waitFor();
  await page.getByRole("link", { name: "Report" }).click();
  await page.locator(".column span").nth(5).waitFor();
});
