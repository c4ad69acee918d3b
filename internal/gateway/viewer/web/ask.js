import { request, sessionHref, stream } from "./api.js";
import { busy, callout, fill, h } from "./dom.js";
import { reason } from "./format.js";
import { STANDINGS, badge } from "./verdict.js";

/** What was typed and not sent, by session, so that it outlasts a look at another page. @type {Map<string, string>} */
const drafts = new Map();

/**
 * Starts a turn, and returns its session's key once it is in the record. The turn goes on without this request.
 * @param {object} body @param {() => void} waiting
 */
async function startTurn(body, waiting) {
  for await (const { name, data } of stream("v1/turns", { method: "POST", body })) {
    if (name === "waiting") waiting();
    else if (name === "turn.started") return String(data.sessionKey);
    else if (name === "turn" && data.error) throw new Error(data.error.message);
  }
  throw new Error("The gateway stopped before the turn began. Ask again.");
}

/**
 * @param {string} session is "" for a new one.
 * @param {(key: string) => void} started @param {Content} controls @param {() => string | undefined} agent
 */
export function askForm(session, started, controls, agent = () => undefined) {
  const label = session ? "Ask a follow-up" : "Ask about the project";
  const status = h("div", { "aria-live": "polite" });
  const button = h("button", "primary", "Ask");
  const text = h("textarea", { id: "question", rows: session ? "1" : "3", placeholder: label, "aria-label": label, dir: "auto", onkeydown: key, oninput: keep });
  text.value = drafts.get(session) ?? "";

  function keep() {
    drafts.set(session, text.value);
  }

  /** Enter also ends an input method's composition, which Safari reports only as key 229. @param {KeyboardEvent} event */
  function key(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) submit(event);
  }

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    if (button.disabled || !text.value.trim()) return text.focus();
    button.disabled = text.readOnly = true;
    fill(status, busy("Starting"));
    try {
      const body = { message: text.value, session: session || undefined, agent: agent() };
      const key = await startTurn(body, () => fill(status, busy("Waiting for the turn before this one")));
      text.value = "";
      keep();
      fill(status);
      started(key);
    } catch (error) {
      fill(status, callout("bad", reason(error)));
    }
    button.disabled = text.readOnly = false;
  }

  return h("form", { class: session ? "ask" : "ask tall", onsubmit: submit }, h("div", "box", text, h("div", "controls", controls, button)), status);
}

/** @param {Agent[]} agents @param {string} chosen */
export function agentPicker(agents, chosen = "") {
  const options = agents.map((agent) => h("option", { value: agent.id, selected: chosen ? agent.id === chosen : agent.default },
    agent.name || agent.id, agent.model && ` · ${agent.model}`));
  return h("select", { "aria-label": "Agent" }, options);
}

/** @param {AbortSignal} signal */
export async function askPage(signal) {
  const picker = agentPicker((await request("v1/agents", { signal })).agents);
  /** @param {string} key */
  const started = (key) => signal.aborted || (location.hash = sessionHref(key));
  document.title = "Spoor";
  return h("div", "page narrow",
    h("header", "heading", h("h1", "", "Ask a question")),
    h("p", "lead", "The model searches and reads the project. Every call is recorded, and each citation is checked against what the tools returned."),
    askForm("", started, picker, () => picker.value || undefined),
    h("dl", "legend", ["verified", "observed", "not_found", "unverified"].map((name) => [h("dt", "", badge(name)), h("dd", "", STANDINGS[name].meaning)])));
}
