// The API's types. `npm run lint` generates `turnline-api` from openapi.yaml, so the page cannot drift from the spec.

/**
 * @typedef {import("turnline-api").components["schemas"]} Schemas
 * @typedef {Schemas["Me"]} Me
 * @typedef {Schemas["Row"]} Row
 * @typedef {Schemas["Timing"]} Timing
 * @typedef {Schemas["Usage"]} Usage
 * @typedef {Schemas["Durations"]} Durations
 * @typedef {Schemas["Turn"]} Turn
 * @typedef {Schemas["Headline"]} Headline
 * @typedef {Schemas["Message"]} Message
 * @typedef {Schemas["Summary"]} Summary
 * @typedef {Schemas["Job"]} Job
 * @typedef {Schemas["Project"]} Project
 * @typedef {Schemas["Task"]} Task
 * @typedef {Schemas["StatsItem"]} StatsItem
 */
/** @template Item @typedef {{items: Item[], next_cursor?: string | null}} Page */

export {};
