import { busy, callout, fill, h, placeholder, visible } from "./dom.js";
import { counted, reason } from "./format.js";
import { sessionLink } from "./steps.js";
import { TurnView } from "./turn.js";

const EVENTS_AT_ONCE = 100;
const TURNS_AT_ONCE = 10;

/** A session, newest turn first. Earlier turns are read only as the reader nears them. */
export class SessionView {
  /** Whatever is put here stands between the heading and the turns. */
  slot = h("div", "slot");
  #turns = h("div", "turns");
  #end = h("div", "end");
  #count = h("span");
  /** The events that are read and not shown yet. They end where the oldest turn on the page begins. @type {Entry[]} */
  #held = [];
  #unread;
  #source;
  /** @type {TurnView | undefined} */
  #newest;
  #nearEnd = new IntersectionObserver((seen) => seen.some((one) => one.isIntersecting) && this.showEarlier(), { rootMargin: "600px" });

  /** @param {Source} source */
  constructor(source) {
    const { key, seq, started } = source.head;
    this.#source = source;
    this.#unread = this.seq = seq;
    this.running = source.head.running;
    document.title = visible(`${key} · Spoor`);
    fill(this.#count, counted(seq, "event"));
    const facts = h("p", "facts",
      started.root && h("span", "mono", started.root),
      started.sender && h("span", "", `from ${started.sender}`),
      started.parent && h("span", "", "child of ", sessionLink(source, started.parent)),
      this.#count);
    this.element = h("div", "page", h("header", "heading", h("h1", "", h("span", "kind", "Session "), key), facts), this.slot, this.#turns, this.#end);
  }

  /** Takes an event that has just happened. @param {Entry} entry */
  add(entry) {
    this.seq = entry.seq;
    fill(this.#count, counted(entry.seq, "event"));
    this.#source.head.hasTurns ||= entry.type === "turn.started";
    if (this.#newest && entry.type !== "turn.started") return this.#newest.add(entry);
    this.#newest?.setRunning(false);
    this.#newest = new TurnView(this.#source, [entry], true);
    this.#newest.setRunning(this.running);
    this.#turns.prepend(this.#newest.element);
    if (this.#unread + this.#held.length === 0) fill(this.#end);
  }

  /** @param {boolean} running */
  setRunning(running) {
    this.running = running;
    this.#newest?.setRunning(running);
  }

  async showEarlier() {
    this.#nearEnd.disconnect();
    const hadFocus = this.#end.contains(document.activeElement);
    const more = h("button", { onclick: () => this.showEarlier() }, "Show earlier");
    fill(this.#end, busy("Reading the record"));
    try {
      const views = await this.#readEarlier();
      this.#turns.append(...views.map((view) => view.element));
      if (hadFocus) views[0]?.element.querySelector("summary")?.focus();
    } catch (error) {
      return fill(this.#end, callout("bad", reason(error)), more);
    }
    if (this.#unread + this.#held.length === 0) return fill(this.#end, !this.#newest && placeholder("Nothing has happened in this session yet"));
    fill(this.#end, more);
    this.#nearEnd.observe(more);
  }

  async #readEarlier() {
    // With no turn to begin at, a part begins at a call.
    const start = this.#source.head.hasTurns ? "turn.started" : "tool.call";
    /** @param {Entry} entry */
    const begins = (entry) => entry.type === start;
    while (this.#unread > 0 && this.#held.filter(begins).length < TURNS_AT_ONCE) {
      const first = Math.max(1, this.#unread - EVENTS_AT_ONCE + 1);
      this.#held = [...(await this.#source.read(first, this.#unread)), ...this.#held];
      this.#unread = first - 1;
    }
    const views = [];
    while (views.length < TURNS_AT_ONCE && this.#held.length > 0) {
      const at = start === "tool.call" ? this.#held.findIndex(begins) : this.#held.findLastIndex(begins);
      if (at < 0 && this.#unread > 0) break;
      const entries = this.#held.splice(Math.max(at, 0)).filter((entry) => entry.type !== "session.started");
      if (entries.length === 0) continue;
      const view = new TurnView(this.#source, entries, !this.#newest);
      if (!this.#newest) (this.#newest = view).setRunning(this.running);
      views.push(view);
    }
    return views;
  }
}
