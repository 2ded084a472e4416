/** Forwards an AG-UI agent's runs to turnline as they happen. docs/ag-ui.md shows this code. */

import { PassThrough } from "node:stream";

import { type AgentSubscriber, EventType } from "@ag-ui/client";

export function toTurnline(url: string): AgentSubscriber {
  const body = new PassThrough();
  fetch(`${url}/v1/ag-ui`, { method: "POST", body, duplex: "half" })
    .then(async (reply) => {
      if (!reply.ok) throw new Error(await reply.text());
    })
    .catch(console.error);
  return {
    onEvent({ event, input }) {
      // Only the input holds the prompt and a person's decisions.
      body.write(JSON.stringify(event.type === EventType.RUN_STARTED ? { ...event, input } : event) + "\n");
    },
    onRunFinalized() {
      body.end();
    },
  };
}
