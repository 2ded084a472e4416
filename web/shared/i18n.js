// The page's words, from the catalogue that the server uses too: `?lang=`, else the browser's language, else English.

/** @typedef {typeof import("../../locales/en.json")} Catalogue */

/** @param {string} name */
async function load(name) {
  const response = await fetch(new URL(`../${name}.json`, import.meta.url));
  return response.json();
}

/** As on the server, a message that a language lacks is given in English. @param {any} own @param {any} english */
function withFallback(own, english) {
  if (own === undefined) return english;
  // Plural forms stay together, since a language that has no `one` must not borrow it.
  if (typeof own !== "object" || typeof english !== "object" || "other" in own) return own;
  const merged = { ...own };
  for (const key of Object.keys(english)) merged[key] = withFallback(own[key], english[key]);
  return merged;
}

/** @type {[{code: string, name: string}[], Catalogue]} */
const [offered, english] = await Promise.all([load("locales"), load("locales/en")]);
const wishes = [new URLSearchParams(location.search).get("lang") ?? "", ...navigator.languages];
const codes = wishes.map((tag) => tag.toLowerCase().split(/[-_]/)[0]);

export const languages = offered;
export const locale = codes.find((code) => offered.some((language) => language.code === code)) ?? "en";
/** @type {Catalogue} */
export const catalogue = locale === "en" ? english : withFallback(await load(`locales/${locale}`), english);
export const t = catalogue.page;

const pluralRules = new Intl.PluralRules(locale);

/** The message with each `{name}` replaced. @param {string} message @param {Record<string, string | number>} values */
export function fill(message, values) {
  return message.replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

/** The form of a message that suits this number. @param {Record<string, string>} forms @param {number} count */
export function plural(forms, count) {
  return fill(forms[pluralRules.select(count)] ?? forms.other, { count: count.toLocaleString(locale) });
}

/** A later server may send a value that has no translation. @param {Record<string, string>} names @param {string} value */
export function nameOf(names, value) {
  return Object.hasOwn(names, value) ? names[value] : value;
}
