// Tokens and money as the page shows them.

import { h } from "./dom.js";
import { fill, locale, t } from "./i18n.js";

/** @import { Usage } from "./types.js" */

const COMPACT = new Intl.NumberFormat(locale, { notation: "compact" });
const DOLLARS = /** @type {const} */ ({ style: "currency", currency: "USD", currencyDisplay: "narrowSymbol" });
const MONEY = new Intl.NumberFormat(locale, DOLLARS);
const SMALL_MONEY = new Intl.NumberFormat(locale, { ...DOLLARS, maximumSignificantDigits: 2 });

/** A cost below a cent keeps its digits, so that it does not read as nothing. @param {number} usd */
export function money(usd) {
  return usd > 0 && usd < 0.01 ? SMALL_MONEY.format(usd) : MONEY.format(usd);
}

/** @param {Usage} usage */
function breakdown(usage) {
  return fill(t.tokenBreakdown, {
    input: usage.input_tokens.toLocaleString(locale),
    output: usage.output_tokens.toLocaleString(locale),
    cached: usage.cached_tokens.toLocaleString(locale),
  });
}

/** @param {Usage | null | undefined} usage @param {{inFull?: boolean}} [options] */
export function usageNote(usage, { inFull = false } = {}) {
  if (!usage) return null;
  const tokens = usage.input_tokens + usage.output_tokens;
  const parts = [];
  if (tokens > 0) parts.push(inFull ? breakdown(usage) : fill(t.tokens, { count: COMPACT.format(tokens) }));
  if (typeof usage.cost_usd === "number") parts.push(money(usage.cost_usd));
  return parts.length > 0 && h("span.usage", { title: breakdown(usage) }, parts.join(" · "));
}
