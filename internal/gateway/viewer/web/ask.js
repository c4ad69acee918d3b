// The box in which a question is typed. The tab keeps its draft: the text, the agent and the attachments.
import { request } from "./api.js";
import { callout, fill, h, icon } from "./dom.js";
import { reason } from "./format.js";
import { sendQuestion } from "./outbox.js";
import { randomName, sessionHref } from "./place.js";
import { withCode } from "./proof.js";
import { tabStore } from "./storage.js";
import { STANDINGS, badge } from "./verdict.js";

// The gateway refuses far less, but only once it has the bytes.
const MAX_UPLOAD_BYTES = 1 << 20;

/** @param {string} session is "" for a new one. @returns {Question} */
const draftOf = (session) => tabStore.get(`draft.${session}`) ?? { message: "" };

/** @param {string} session @param {Partial<Question>} change */
const amendDraft = (session, change) => tabStore.set(`draft.${session}`, { ...draftOf(session), ...change });

/** Puts a question back in its box, before whatever has been typed since. @param {string} session @param {Question} question */
export function putInDraft(session, question) {
  const { message, attachments = [] } = draftOf(session);
  amendDraft(session, { ...question, message: `${question.message}\n${message}`.trim(), attachments: [...(question.attachments ?? []), ...attachments] });
  dispatchEvent(new Event("drafted"));
}

/** @param {string} session @param {(question: Question) => void} ask @param {AbortSignal} signal */
export function askForm(session, ask, signal) {
  const label = session ? "Ask a follow-up" : "Ask about the project";
  const [status, files, controls] = [h("div", { "aria-live": "polite" }), h("div", "files"), h("span", "more")];
  const button = h("button", "primary", "Ask");
  const text = h("textarea", {
    id: "question", rows: session ? "1" : "3", placeholder: label, "aria-label": label, dir: "auto",
    onkeydown: key, oninput: () => amendDraft(session, { message: text.value }),
  });
  const chooser = h("input", { type: "file", multiple: true, hidden: true, onchange: () => attach([...(chooser.files ?? [])]) });

  function draw() {
    const { message, attachments = [] } = draftOf(session);
    /** @param {number} i */
    const remove = (i) => {
      amendDraft(session, { attachments: attachments.filter((_, other) => other !== i) });
      draw();
      text.focus();
    };
    if (text.value !== message) text.value = message;
    fill(files, attachments.map(({ name }, i) => h("button", { type: "button", "aria-label": `Remove ${name}`, onclick: () => remove(i) }, h("code", "", name), icon("cross"))));
  }

  /** @param {File[]} chosen */
  async function attach(chosen) {
    const notes = [];
    button.disabled = true;
    for (const file of chosen) {
      try {
        const body = file.slice(0, MAX_UPLOAD_BYTES);
        const { name, text, doubt } = await request(`viewer/attachment?name=${encodeURIComponent(file.name)}`, { method: "POST", body, signal });
        amendDraft(session, { attachments: [...(draftOf(session).attachments ?? []), { name, text }] });
        notes.push(doubt && callout("warn", doubt));
      } catch (error) {
        notes.push(callout("bad", withCode(reason(error))));
      }
    }
    button.disabled = false;
    chooser.value = "";
    fill(status, notes);
    draw();
    text.focus();
  }

  /** @param {DragEvent} event */
  function drag(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") attach([...event.dataTransfer.files]);
  }

  /** Enter also ends an input method's composition, which Safari reports only as key 229. @param {KeyboardEvent} event */
  function key(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) submit(event);
  }

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    text.focus();
    if (button.disabled || !text.value.trim()) return;
    const question = { ...draftOf(session), message: text.value.trim() };
    tabStore.set(`draft.${session}`, { message: "", agent: session ? undefined : question.agent });
    fill(status);
    draw();
    ask(question);
  }

  draw();
  addEventListener("drafted", () => (draw(), text.focus()), { signal });
  const clip = h("button", { type: "button", class: "quiet square", "aria-label": "Attach a file", title: "Attach a file", onclick: () => chooser.click() }, icon("clip"));
  const element = h("form", { class: session ? "ask" : "ask tall", onsubmit: submit, ondragover: drag, ondrop: drag },
    h("div", "box", text, h("div", "controls", controls, chooser, clip, button)), files, status);
  return { element, controls };
}

/** An agent that has left the config stays chosen, so that no other takes its place unseen. @param {Agent[]} agents @param {string} chosen */
export function agentPicker(agents, chosen = "") {
  const listed = !chosen || agents.some((agent) => agent.id === chosen) ? agents : [...agents, { id: chosen, model: "no longer there", default: false }];
  const options = listed.map((agent) => h("option", { value: agent.id, selected: chosen ? agent.id === chosen : agent.default },
    agent.name || agent.id, agent.model && ` · ${agent.model}`));
  return h("select", { "aria-label": "Agent" }, options);
}

/** @param {AbortSignal} signal */
export async function askPage(signal) {
  const picker = agentPicker((await request("v1/agents", { signal })).agents, draftOf("").agent);
  picker.addEventListener("change", () => amendDraft("", { agent: picker.value }));
  const form = askForm("", (question) => {
    const key = randomName(10);
    sendQuestion(key, 0, { ...question, agent: picker.value || undefined });
    location.hash = sessionHref(key);
  }, signal);
  form.controls.append(picker);
  document.title = "Spoor";
  return h("div", "page narrow",
    h("header", "heading", h("h1", "", "Ask a question")),
    h("p", "lead", "The model searches and reads the project. Every call is recorded, and each citation is checked against what the tools returned."),
    form.element,
    h("dl", "legend", ["verified", "observed", "not_found", "unverified"].map((name) => [h("dt", "", badge(name)), h("dd", "", STANDINGS[name].meaning)])));
}
