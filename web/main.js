// Starts the page, and draws it again whenever the URL, the data or the clock moves.

import { Gate } from "./frame/gate.js";
import { render, repaint } from "./shared/dom.js";
import { locale } from "./shared/i18n.js";
import { closePanel } from "./shared/route.js";

/** Changes that come within this time share one render. */
const RENDER_DELAY_MS = 20;
/** Several times a second, since each clock turns over at a moment of its own. */
const TICK_MS = 250;

const root = /** @type {HTMLElement} */ (document.getElementById("page"));
let isRenderDue = false;
const gate = new Gate({ redraw: drawSoon, drawNow: draw });

function draw() {
  isRenderDue = false;
  render(root, gate.draw());
  document.title = gate.workspace?.title() ?? "turnline";
}

/** It uses a timer and not an animation frame, because the title must also change in a hidden tab. */
function drawSoon() {
  if (isRenderDue) return;
  isRenderDue = true;
  setTimeout(draw, RENDER_DELAY_MS);
}

/** @param {KeyboardEvent} event */
function pressShortcut(event) {
  const isTaken = event.target instanceof Element && event.target.closest("input, dialog");
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") closePanel();
  if (event.key === "/") {
    event.preventDefault();
    document.getElementById("q")?.focus();
  }
}

document.documentElement.lang = locale;
draw();
setInterval(() => {
  if (!document.hidden) repaint();
}, TICK_MS);

addEventListener("popstate", () => {
  gate.workspace?.sync();
  draw();
});
addEventListener("resize", drawSoon);
addEventListener("storage", drawSoon);
addEventListener("pagehide", () => gate.leave());
addEventListener("pageshow", (event) => {
  if (event.persisted) gate.enter();
});
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) gate.workspace?.comeIntoSight();
});
document.addEventListener("keydown", pressShortcut);
