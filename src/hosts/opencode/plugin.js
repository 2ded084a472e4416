// Written by `turnline hooks opencode --install`, which replaces this file. `--uninstall` removes it.
// It hands OpenCode's events to `turnline hook opencode`, and turnline's notes to the model.
// @ts-check

import { spawnSync } from "node:child_process";

/** @type {string[]} */
const COMMAND = ["TURNLINE_COMMAND"];
/** The hook takes a few milliseconds. This only bounds a machine that has stalled. */
const TIMEOUT_MS = 3000;
/** The title that a session has until a model names it. */
const UNNAMED = /^(New|Child) session - \d{4}-/;

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {Session} [parent] Set for a subagent, whose work is reported under its parent's turn.
 * @property {string} [role]
 * @property {string} [title]
 * @property {string} [notes]
 * @property {string} [turnId] The latest turn, which late events still belong to.
 * @property {boolean} [isBusy]
 * @property {Record<string, unknown>} [ending] How the turn ends if the session turns idle now.
 * @property {{ messageId: string, text: string, at: number }} [said] The latest text that is not known to be narration.
 * @property {string} [callingMessageId] The latest message with a tool call.
 * @property {Map<string, Record<string, unknown>>} calls
 */

/** @param {{ directory: string }} context */
export const Turnline = async ({ directory }) => {
  /** @type {Map<string, Session>} */
  const sessions = new Map();

  /**
   * @param {string} id
   * @returns {Session}
   */
  function find(id) {
    const session = sessions.get(id) ?? { id, calls: new Map() };
    sessions.set(id, session);
    return session;
  }

  /**
   * Waits for the hook, so that events keep their order and none is lost when OpenCode exits. Returns its output.
   * @param {Session} session
   * @param {Record<string, unknown>} fields
   */
  function report(session, fields) {
    let root = session;
    while (root.parent) root = root.parent;
    const agent = session.parent && { agent_id: session.id, agent_type: session.role };
    const input = JSON.stringify({ session_id: root.id, turn_id: root.turnId, cwd: directory, ...agent, ...fields });
    const [program, ...rest] = COMMAND;
    return spawnSync(program, rest, { input, encoding: "utf8", timeout: TIMEOUT_MS }).stdout ?? "";
  }

  /**
   * Text is narration once its message has a tool call, whichever of the two is reported first.
   * @param {Session} session
   */
  function narrate(session) {
    if (session.said && session.said.messageId === session.callingMessageId) {
      report(session, { hook_event_name: "narration", text: session.said.text });
      session.said = undefined;
    }
  }

  /**
   * @param {Session} session
   * @param {any} part
   */
  function takePart(session, part) {
    if (part.type === "text" && part.time?.end && !part.synthetic) {
      session.said = { messageId: part.messageID, text: part.text, at: part.time.end };
      narrate(session);
    } else if (part.type === "tool") {
      session.callingMessageId = part.messageID;
      narrate(session);
      const call = session.calls.get(part.callID);
      if (call && ["completed", "error"].includes(part.state.status)) {
        session.calls.delete(part.callID);
        report(session, { hook_event_name: "tool.after", ...call, ok: part.state.status === "completed" });
      }
    }
  }

  /**
   * @param {Session} session
   * @param {any} info
   */
  function takeSession(session, info) {
    if (info.parentID) {
      session.parent = find(info.parentID);
      session.role = info.agent;
    } else if (session.turnId && info.title !== session.title && !UNNAMED.test(info.title)) {
      session.title = info.title;
      report(session, { hook_event_name: "title", text: info.title });
    }
  }

  /**
   * @param {Session} session
   * @param {any} info
   */
  function takeMessage(session, info) {
    if (info.role !== "assistant") return;
    if (info.time?.completed) {
      const { id, modelID, tokens, cost } = info;
      report(session, { hook_event_name: "usage", message_id: id, model: modelID, tokens, cost });
    } else if (!info.finish && !info.error) {
      // The model is called again, so a refusal or an error did not end the turn.
      session.ending = undefined;
      if (session.said?.messageId !== info.id) session.said = undefined;
    }
  }

  /**
   * @param {string} type
   * @param {any} event
   */
  function take(type, event) {
    const id = event?.sessionID ?? event?.part?.sessionID ?? event?.info?.sessionID ?? event?.info?.id;
    if (!id) return;
    const session = find(id);
    switch (type) {
      case "session.created":
      case "session.updated":
        return takeSession(session, event.info);
      case "message.updated":
        return takeMessage(session, event.info);
      case "message.part.updated":
        return takePart(session, event.part);
      case "permission.asked": {
        const call = session.calls.get(event.tool?.callID) ?? { tool_name: event.permission };
        return report(session, { hook_event_name: type, wait_id: event.id, ...call });
      }
      case "question.asked":
        return report(session, { hook_event_name: type, wait_id: event.id, text: event.questions?.[0]?.question });
      case "permission.replied":
        if (event.reply === "reject") session.ending = { hook_event_name: "cancelled" };
        return report(session, { hook_event_name: type, wait_id: event.requestID });
      case "question.replied":
      case "question.rejected":
        if (type === "question.rejected") session.ending = { hook_event_name: "cancelled" };
        return report(session, { hook_event_name: "question.replied", wait_id: event.requestID });
      case "session.error": {
        const name = event.error?.name === "MessageAbortedError" ? "cancelled" : "failed";
        session.ending = { hook_event_name: name, text: event.error?.data?.message ?? event.error?.name };
        return;
      }
      case "session.compacted":
        session.notes = undefined;
        return;
      case "session.idle": {
        if (!session.isBusy) return;
        session.isBusy = false;
        session.calls.clear();
        // OpenCode tidies up before it turns idle, and the person has had the answer all that while.
        const finished = { hook_event_name: "finished", text: session.said?.text, happened_at: session.said?.at };
        return report(session, session.ending ?? finished);
      }
    }
  }

  /**
   * A change in OpenCode's events must never break the agent.
   * @param {(...values: any[]) => unknown} hook
   */
  function guarded(hook) {
    return async (/** @type {unknown[]} */ ...values) => {
      try {
        hook(...values);
      } catch {
        // The row lacks one event, and `turnline doctor` shows when a hook last fired.
      }
    };
  }

  return {
    event: guarded(({ event }) => take(event.type, event.properties)),

    "chat.message": guarded((input, output) => {
      const session = find(input.sessionID);
      if (session.parent) return;
      // A message sent while the agent works joins the turn that is going on.
      if (!session.isBusy) {
        Object.assign(session, { isBusy: true, turnId: output.message.id, ending: undefined, said: undefined });
      }
      const typed = output.parts.filter((/** @type {any} */ part) => part.type === "text" && !part.synthetic);
      const text = typed.map((/** @type {any} */ part) => part.text).join("\n");
      report(session, { hook_event_name: "prompt", text });
    }),

    "tool.execute.before": guarded((input, output) => {
      const session = find(input.sessionID);
      const { filePath, description, command, patchText } = output.args ?? {};
      const call = {
        tool_name: input.tool,
        tool_use_id: input.callID,
        tool_input: { filePath, description, command, patchText },
      };
      session.calls.set(input.callID, call);
      report(session, { hook_event_name: "tool.before", ...call });
    }),

    "experimental.chat.system.transform": guarded((input, output) => {
      if (!input.sessionID) return;
      const session = find(input.sessionID);
      if (session.parent) return;
      // They are fetched once, since a system prompt that changes would defeat the provider's cache.
      session.notes ??= report(session, { hook_event_name: "notes" });
      if (session.notes) output.system.push(session.notes);
    }),

    dispose: guarded(() => {
      for (const session of sessions.values()) {
        if (session.turnId) report(session, { hook_event_name: "closed" });
      }
    }),
  };
};
