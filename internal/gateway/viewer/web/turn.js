import { disclosure, fill, h } from "./dom.js";
import { counted, duration, grouped, moment } from "./format.js";
import { outcomeView } from "./outcome.js";
import { sessionLink } from "./steps.js";
import { Timeline } from "./timeline.js";
import { STANDINGS, badge, standingOf } from "./verdict.js";

// How far back the call behind a citation is looked for.
const EVENTS_BACK = 5000;
const EVENTS_PER_LOOK = 250;
const DOUBLE_CLICK_MS = 1500;

/** One question and all that came of it, verdict first. Events that belong to no turn are shown the same way. */
export class TurnView {
  #verdict = h("div", { class: "verdict", role: "status" });
  #outcome = h("div", "outcome");
  #totals = h("span", "totals");
  #entries;
  #source;
  #trace;
  /** @type {Timeline | undefined} */
  #timeline;
  #running = false;

  /** @param {Source} source @param {Entry[]} entries @param {boolean} open says whether the timeline shows at once. */
  constructor(source, entries, open) {
    this.#source = source;
    this.#entries = entries;
    const asked = this.#asked;
    const question = asked?.follows || asked?.question;
    this.#trace = disclosure("trace", [h("h3", "", "Timeline"), this.#totals], () => this.#buildTimeline().element, open || !asked);
    this.element = h("article", "turn",
      (asked || !source.head.hasTurns) && this.#verdict,
      asked && h("div", "exchange",
        h("h2", { class: question.length > 160 ? "question long" : "question", dir: "auto" }, question),
        h("p", "facts", moment(entries[0].ts), termsOf(asked).map((fact) => h("span", "", fact))),
        asked.attachments?.map(attachmentView),
        this.#outcome),
      this.#trace);
    this.element.dataset.seq = String(entries[0].seq);
    this.#drawOutcome();
    this.#drawTotals();
  }

  /** @returns {string | undefined} */
  get agent() {
    return this.#asked?.agent;
  }

  get isOpen() {
    return Boolean(this.#asked) && this.#all("turn.ended").length === 0;
  }

  get #asked() {
    return this.#entries[0].type === "turn.started" ? this.#entries[0].data : undefined;
  }

  /** @param {string} type */
  #all(type) {
    return this.#entries.filter((entry) => entry.type === type).map((entry) => entry.data);
  }

  /** @param {Entry} entry */
  add(entry) {
    this.#entries.push(entry);
    this.#timeline?.add(entry);
    if (entry.type === "turn.ended") this.#drawOutcome();
    this.#drawTotals();
  }

  /** @param {boolean} running */
  setRunning(running) {
    const changed = running !== this.#running;
    this.#running = running;
    if (this.#all("turn.ended").length > 0) return;
    this.#drawTotals();
    if (!changed) return;
    this.#timeline?.setRunning(running && Boolean(this.#asked));
    this.#drawOutcome();
  }

  #buildTimeline() {
    if (!this.#timeline) {
      this.#timeline = new Timeline(this.#source, this.#entries[0].ts);
      this.#timeline.setRunning(this.#running && Boolean(this.#asked));
      for (const entry of this.#entries) this.#timeline.add(entry);
    }
    return this.#timeline;
  }

  #drawTotals() {
    const usage = this.#all("model.reply").map((reply) => reply.usage);
    /** @param {string} name */
    const sum = (name) => usage.reduce((total, one) => total + one[name], 0);
    const failed = this.#all("tool.result").filter((result) => !result.success).length;
    const [calls, rejected, children] = ["tool.call", "answer.rejected", "child.spawned"].map((type) => this.#all(type).length);
    const last = this.#entries.find((entry) => entry.type === "turn.ended") ?? this.#entries[this.#entries.length - 1];
    const until = Math.max(Date.parse(last.ts), this.#running && this.isOpen ? Date.now() : 0);
    fill(this.#totals,
      h("span", "", calls > 0 ? counted(calls, "call") : "No calls"),
      failed > 0 && h("span", "bad", `${failed} failed`),
      rejected > 0 && h("span", "warn", counted(rejected, "rejected draft")),
      children > 0 && h("span", "", children === 1 ? "1 child" : `${children} children`),
      sum("inputTokens") + sum("outputTokens") > 0 && h("span", "", `${grouped(sum("inputTokens"))} tokens in, ${grouped(sum("outputTokens"))} out`),
      this.#asked ? h("span", "", duration(until - Date.parse(this.#entries[0].ts))) : moment(last.ts));
  }

  #drawOutcome() {
    const last = this.#entries.find((entry) => entry.type === "turn.ended");
    const standing = last ? standingOf(last.data) : !this.#asked ? "calls" : this.#running ? "running" : "unfinished";
    this.#verdict.className = `verdict ${STANDINGS[standing]?.tone ?? "plain"}`;
    fill(this.#verdict, badge(standing), h("p", "", STANDINGS[standing]?.meaning, last && this.#remark(last.data)));
    const again = this.#asked && !this.#asked.follows && (["error", "unfinished"].includes(standing) || (last && !last.data.answer && standing !== "step"));
    const button = again && this.#source.again && h("button", { class: "again", onclick: (event) => this.#askAgain(event.currentTarget) }, "Ask again");
    const calls = { results: this.#all("tool.result"), find: (/** @type {string} */ id) => this.#findResult(id), origin: (/** @type {string} */ id) => this.#origin(id) };
    fill(this.#outcome, last ? outcomeView(last.data, last.tree ?? {}, calls, button) : button && h("div", "actions", button));
  }

  /** The same limits hold, so that asking again never widens the tools. @param {HTMLButtonElement} button */
  #askAgain(button) {
    button.disabled = true;
    setTimeout(() => (button.disabled = false), DOUBLE_CLICK_MS);
    const { question, agent, attachments, tools, require, maxSteps } = this.#asked;
    this.#source.again?.({ message: question, agent, attachments, tools: tools ?? undefined, require: require || undefined, maxSteps: maxSteps || undefined });
  }

  /** @param {string} id @returns {Promise<Result | undefined>} */
  async #findResult(id) {
    /** @param {Entry} entry */
    const isIt = ({ type, data }) => type === "tool.result" && data.toolCallId === id;
    const floor = id.includes("#") ? Infinity : Math.max(0, this.#entries[0].seq - EVENTS_BACK);
    let found = this.#entries.find(isIt);
    for (let last = this.#entries[0].seq - 1; !found && last > floor; last -= EVENTS_PER_LOOK) {
      found = (await this.#source.read(Math.max(1, last - EVENTS_PER_LOOK + 1), last).catch(() => [])).find(isIt); // the cited lines show without it
    }
    return found?.data;
  }

  /** Says what the verdict alone would leave unclear. @param {Outcome} ended */
  #remark({ ok, verdict, stop }) {
    if (ok || stop !== "answered") return "";
    if (this.#all("child.spawned").length > 0) return " This turn started a child, whose report begins another turn.";
    return verdict === "unverified" ? "" : " The turn required more.";
  }

  /** Says which call showed a citation's lines. @param {string} call */
  #origin(call) {
    if (call.includes("#")) return sessionLink(this.#source, call.slice(0, call.lastIndexOf("#")), "Read by a child");
    if (!this.#all("tool.result").some((result) => result.toolCallId === call)) return call && `Call ${call}, in an earlier turn`;
    const reveal = () => {
      this.#trace.open = true;
      this.#trace.dispatchEvent(new Event("toggle")); // the real one comes too late to move the focus
      this.#buildTimeline().reveal(call);
    };
    return h("button", { class: "link", onclick: reveal }, `Show call ${call}`);
  }
}

/** @param {{name: string, text: string}} attachment */
function attachmentView({ name, text }) {
  return disclosure("attachment", ["Attached, and no evidence: ", h("code", "", name)], () => h("div", "field", h("pre", "", text)));
}

/** @param {{agent: string, model: string, require: string, tools: string[] | null, follows?: string}} asked */
function termsOf({ agent, model, require, tools, follows }) {
  return [
    `agent ${agent}`, model, require && require !== "auto" && `requires ${require}`,
    tools && `tools: ${tools.join(", ") || "none"}`, follows && "after a child’s report",
  ].filter(Boolean);
}
