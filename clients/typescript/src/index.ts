/** Reports an agent's turns to turnline, without ever blocking or failing the agent. */

export { Client, type ClientOptions, type TurnOptions } from "./client.js";
export type * from "./events.js";
export type { Logger } from "./outbox.js";
export { viewerToken, type ViewerOptions } from "./tokens.js";
export type { Ending, RoundOptions, ToolOptions, Turn, Usage, WaitKind } from "./turn.js";
