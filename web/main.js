// Ties the page together: the URL says what to show, a LiveList holds it, and the views draw it.

import { Detail } from "./detail.js";
import { byId, setText } from "./dom.js";
import { currentFilter, learnChoices, navigate, param, showFilter, wireFilters } from "./filters.js";
import { locale, t, translatePage } from "./i18n.js";
import { ListView } from "./list-view.js";
import { LiveList } from "./live-list.js";
import { markRead, setToken, token } from "./memory.js";
import { showEmpty, showTotals } from "./panels.js";

const DRAW_MS = 30;

const view = new ListView({ onOpen: (id) => navigate({ open: id }), onNearEnd: () => list.more() });
let list = connect();
/** @type {LiveList?} The list on screen. The old one stays there until the new one has rows, so nothing flashes. */
let drawn = null;
/** @type {Detail?} */
let detail = null;
let drawing = 0;

function connect() {
  return new LiveList({
    base: new URL(".", location.href),
    token,
    locale,
    filter: currentFilter(),
    onChange: drawSoon,
  });
}

function reconnect() {
  list.close();
  list = connect();
  draw();
}

/** A timer rather than an animation frame, since the title must also change in a background tab. */
function drawSoon() {
  drawing ||= setTimeout(() => {
    drawing = 0;
    draw();
  }, DRAW_MS);
}

function draw() {
  const needsToken = list.error !== null && list.error.status !== 400;
  drawConnection(needsToken);
  drawDetail(list.loaded && !needsToken ? param("open") : "");
  if (!list.loaded && !list.error) return;
  if (drawn !== list) view.restart();
  drawn = list;
  const rows = list.error ? [] : list.rows();
  view.update(rows, param("open"));
  learnChoices(list.known.values());
  showTotals(list.durations);
  showEmpty(list, !rows.length && !list.hasMore && !needsToken);
  const waiting = list.error ? 0 : list.waiting().length;
  document.title = waiting ? `(${waiting}) turnline` : "turnline";
  setText(byId("waiting"), waiting ? t.needYou(waiting) : "");
  byId("waiting").hidden = !waiting;
}

/** @param {boolean} needsToken */
function drawConnection(needsToken) {
  const { status, error } = list;
  document.body.dataset.status = status;
  setText(byId("status"), t.status[status]);
  setText(byId("notice"), status === "offline" ? t.offline : error && !needsToken ? error.message : "");
  byId("sign-out").hidden = !token || needsToken;
  const form = byId("sign-in");
  const appears = needsToken && form.hidden;
  form.hidden = !needsToken;
  byId("filters").hidden = needsToken;
  setText(byId("token-error"), !token || !needsToken ? "" : error?.status === 403 ? t.tokenScope : t.tokenInvalid);
  if (appears) byId("token").focus();
}

/** @param {string} id */
function drawDetail(id) {
  // While a new filter loads, the panel stays as it is.
  if (!list.loaded && !list.error && detail?.id === param("open")) return;
  const before = detail;
  if (detail?.id !== id || detail.list !== list) {
    detail?.close();
    detail = id ? new Detail(list, id) : null;
  }
  const hadFocus = byId("detail").contains(document.activeElement);
  byId("detail").hidden = !detail;
  if (detail && detail.id !== before?.id) byId("detail-title").focus();
  if (!detail && hadFocus) view.focus();
  detail?.update();
  const row = list.known.get(id);
  if (row && !document.hidden) markRead(row);
}

translatePage();
wireFilters();
showFilter();
draw();

addEventListener("popstate", () => {
  showFilter();
  if (JSON.stringify(currentFilter()) === JSON.stringify(list.filter)) draw();
  else reconnect();
});
addEventListener("storage", drawSoon);
document.addEventListener("visibilitychange", drawSoon);
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement) return;
  if (event.key === "Escape") navigate({ open: "" });
  if (event.key === "/") {
    event.preventDefault();
    byId("q").focus();
  }
});
byId("close").addEventListener("click", () => navigate({ open: "" }));
byId("waiting").addEventListener("click", () => navigate({ state: param("state") === "waiting" ? "" : "waiting" }));
byId("sign-out").addEventListener("click", () => {
  setToken(null);
  location.reload();
});
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const input = /** @type {HTMLInputElement} */ (byId("token"));
  setToken(input.value.trim());
  input.value = "";
  reconnect();
});
