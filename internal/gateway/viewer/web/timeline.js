import { disclosure, h, icon } from "./dom.js";
import { duration } from "./format.js";
import { callStep, stepOf } from "./steps.js";

/** What happened in a turn, in order. A call and its result share a row. */
export class Timeline {
  element = h("ol", "timeline");
  #waiting = h("li", "step live", h("div", "still", h("span", "node", icon("spinner")), h("span", "what", h("span", "summary", "Waiting for the model"))));
  /** @type {Map<string, {call: any, row: HTMLElement, ts: string, answered: boolean}>} */
  #calls = new Map();
  #running = false;
  #source;
  #began;

  /** @param {Source} source @param {string} began */
  constructor(source, began) {
    this.#source = source;
    this.#began = Date.parse(began);
  }

  /** @param {Entry} entry */
  add(entry) {
    const { type, data, ts } = entry;
    if (type === "turn.ended") return this.setRunning(false);
    if (type === "session.started" || (type === "turn.started" && !data.follows)) return;
    this.element.style.setProperty("--total", String(Math.max(1, Date.parse(ts) - this.#began)));
    const known = type === "tool.result" && this.#calls.get(data.toolCallId);
    if (known) {
      known.answered = true;
      this.#redraw(known, callStep(known.call, data, false), ts);
    } else if (type === "tool.call") {
      const row = this.element.appendChild(this.#row(callStep(data, undefined, this.#running), ts));
      this.#calls.set(data.toolCallId, { call: data, row, ts, answered: false });
    } else {
      this.element.append(this.#row(type === "tool.result" ? callStep(data, data, false) : stepOf(entry, this.#source), ts));
    }
    this.#showWaiting();
  }

  #showWaiting() {
    this.#waiting.remove();
    if (this.#running && [...this.#calls.values()].every((known) => known.answered)) this.element.append(this.#waiting);
  }

  /** A call with no result is either still running, or was interrupted. @param {boolean} running */
  setRunning(running) {
    this.#running = running;
    for (const known of this.#calls.values()) {
      if (!known.answered) this.#redraw(known, callStep(known.call, undefined, running), known.ts);
    }
    this.#showWaiting();
  }

  /** @param {string} id */
  reveal(id) {
    const row = this.#calls.get(id)?.row;
    row?.querySelector("details")?.setAttribute("open", "");
    row?.querySelector("summary")?.focus();
  }

  /** Keeps the row open and focused if it was. @param {{row: HTMLElement}} known @param {Step} step @param {string} ts */
  #redraw(known, step, ts) {
    const focused = known.row.contains(document.activeElement);
    const row = this.#row(step, ts, known.row.querySelector("details")?.open);
    known.row.replaceWith(row);
    known.row = row;
    if (focused) row.querySelector("summary")?.focus();
  }

  /** @param {Step} step @param {string} ts */
  #row(step, ts, open = false) {
    const bar = h("span", "track", step.ms !== undefined && h("span", "bar"));
    bar.style.setProperty("--from", String(Math.max(0, Date.parse(ts) - this.#began - (step.ms ?? 0))));
    bar.style.setProperty("--for", String(step.ms ?? 0));
    const line = [
      h("span", "node", icon(step.icon)),
      h("span", "what",
        h("span", "line-up", h("span", "title", step.title), step.tag && h("span", "tag", step.tag), h("span", step.mono ? "summary mono" : "summary", step.summary)),
        step.why && h("span", "summary", step.why)),
      h("span", "note", step.note), bar, h("span", "took", step.ms !== undefined && duration(step.ms)),
    ];
    return h("li", `step ${step.tone ?? ""}`, step.body ? disclosure("", line, step.body, open) : h("div", "still", line));
  }
}
