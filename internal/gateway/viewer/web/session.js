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
  #unread = 0;
  #source;
  /** @type {TurnView | undefined} */
  #newest;
  #nearEnd = new IntersectionObserver((seen) => seen.some((one) => one.isIntersecting) && this.showEarlier(), { rootMargin: "600px" });

  #facts = h("p", "facts");
  /** Reads of earlier turns wait for each other. */
  #reading = Promise.resolve();
  #running = false;
  seq = 0;

  /** @param {Source} source */
  constructor(source) {
    this.#source = source;
    document.title = visible(`${source.head.key} · Spoor`);
    const heading = h("header", "heading", h("h1", "", h("span", "kind", "Session "), source.head.key), this.#facts);
    this.element = h("div", "page", heading, this.slot, this.#turns, this.#end);
    this.#begin(source.head);
  }

  /** @param {Head} head */
  #begin(head) {
    const { seq, started } = (this.#source.head = head);
    this.#unread = this.seq = seq;
    this.#running = head.running;
    this.#held = [];
    this.#newest = undefined;
    this.element.querySelector(".beside")?.remove();
    fill(this.#turns);
    fill(this.#count, counted(seq, "event"));
    fill(this.#facts, started && [
      started.root && h("span", "mono", started.root),
      started.sender && h("span", "", `from ${started.sender}`),
      started.parent && h("span", "", "child of ", sessionLink(this.#source, started.parent)),
      this.#count]);
  }

  /** Starts afresh, when the key has come to name another session or none. @param {Head} head */
  async restart(head) {
    await this.#reading;
    this.#begin(head);
    await this.showEarlier();
  }

  get sessionId() {
    return this.#source.head.started?.sessionId;
  }

  /** The agent of the newest turn. */
  get agent() {
    return this.#newest?.agent;
  }

  get isInTurn() {
    return this.#running && Boolean(this.#newest?.isOpen);
  }

  get isWhole() {
    return this.#unread + this.#held.length === 0;
  }

  /** Takes an event that has just happened. @param {Entry} entry */
  add(entry) {
    this.seq = entry.seq;
    fill(this.#count, counted(entry.seq, "event"));
    this.#source.head.hasTurns ||= entry.type === "turn.started";
    if (this.#newest && entry.type !== "turn.started") return this.#newest.add(entry);
    this.#newest?.setRunning(false);
    this.#newest = new TurnView(this.#source, [entry], true);
    this.#newest.setRunning(true);
    this.#turns.prepend(this.#newest.element);
    if (this.isWhole) fill(this.#end);
  }

  /** @param {boolean} running @param {boolean} takesQuestions */
  setRunning(running, takesQuestions) {
    this.#running = running;
    this.#newest?.setRunning(running);
    this.element.classList.toggle("read-only", !takesQuestions);
  }

  /** Shows the newest turns, and all back to an event. It lets the page be drawn between reads. @param {number} seq */
  async showBackTo(seq) {
    for (let left = Infinity; left > (left = this.#unread + this.#held.length); ) {
      await this.showEarlier();
      if (this.#unread + this.#held.length < seq) return;
      await new Promise((resolve) => setTimeout(resolve));
    }
  }

  showEarlier() {
    return (this.#reading = this.#reading.then(() => this.#showEarlier()));
  }

  async #showEarlier() {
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
    if (this.isWhole) return fill(this.#end, !this.#newest && this.seq > 0 && !this.#running && placeholder("Nothing has happened in this session yet"));
    fill(this.#end, h("p", "on-paper", "Earlier turns were not loaded, and are not printed."), more);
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
      if (!this.#newest) (this.#newest = view).setRunning(this.#running);
      views.push(view);
    }
    return views;
  }
}
