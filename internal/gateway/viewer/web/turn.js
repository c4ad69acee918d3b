import { answerView, quotesOf } from "./answer.js";
import { callout, disclosure, fill, h } from "./dom.js";
import { counted, duration, grouped, moment } from "./format.js";
import { concerns, proofPanel, withCode } from "./proof.js";
import { searchesPanel } from "./searches.js";
import { sessionLink } from "./steps.js";
import { Timeline } from "./timeline.js";
import { STANDINGS, STOPS, badge, standingOf } from "./verdict.js";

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
    this.#drawOutcome();
    this.#drawTotals();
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
    if (running === this.#running) return;
    this.#running = running;
    if (this.#all("turn.ended").length > 0) return;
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
    fill(this.#totals,
      h("span", "", calls > 0 ? counted(calls, "call") : "No calls"),
      failed > 0 && h("span", "bad", `${failed} failed`),
      rejected > 0 && h("span", "warn", counted(rejected, "rejected draft")),
      children > 0 && h("span", "", children === 1 ? "1 child" : `${children} children`),
      sum("inputTokens") + sum("outputTokens") > 0 && h("span", "", `${grouped(sum("inputTokens"))} tokens in, ${grouped(sum("outputTokens"))} out`),
      this.#asked ? h("span", "", duration(Date.parse(last.ts) - Date.parse(this.#entries[0].ts))) : moment(last.ts));
  }

  #drawOutcome() {
    /** @type {Outcome | undefined} */
    const ended = this.#all("turn.ended")[0];
    const standing = ended ? standingOf(ended) : !this.#asked ? "calls" : this.#running ? "running" : "unfinished";
    this.#verdict.className = `verdict ${STANDINGS[standing]?.tone ?? "plain"}`;
    fill(this.#verdict, badge(standing), h("p", "", STANDINGS[standing]?.meaning, ended && this.#remark(ended)));
    if (!ended) return;

    const { answer, citations, problems, warnings, error, stop } = ended;
    const quotes = quotesOf(answer);
    const results = this.#all("tool.result");
    const panels = citations.map((citation) => {
      const result = results.find((result) => result.toolCallId === citation.call);
      return proofPanel(citation, problems, quotes, result, this.#origin(citation.call, result));
    });
    const general = problems.filter((problem) => !citations.some((citation) => concerns(problem, citation)) && !(error && problem.code === "no_answer"));
    fill(this.#outcome,
      error && callout("bad", withCode(error.message)),
      STOPS[stop] && callout("warn", STOPS[stop]),
      answer && answerView(answer, citations, (citation) => panels[citations.indexOf(citation)].select()),
      standing === "not_found" && searchesPanel(results),
      panels.map((panel) => panel.element),
      messages(standing === "observed" ? "warn" : "bad", general.map((problem) => problem.message)),
      messages("warn", warnings));
  }

  /** Says what the verdict alone would leave unclear. @param {Outcome} ended */
  #remark({ ok, verdict, stop }) {
    if (ok || stop !== "answered") return "";
    if (this.#all("child.spawned").length > 0) return " This turn started a child, whose report begins another turn.";
    return verdict === "unverified" ? "" : " The turn required more.";
  }

  /** Says which call showed a citation's lines. @param {string} call @param {Result | undefined} result */
  #origin(call, result) {
    if (call.includes("#")) return sessionLink(this.#source, call.slice(0, call.lastIndexOf("#")), "Read by a child");
    if (!result) return call && `Call ${call}, in an earlier turn`;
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

/** @param {string} tone @param {string[]} texts */
function messages(tone, texts) {
  return texts.length > 0 && callout(tone, texts.map((text) => h("p", "", withCode(text.replace(/^the .*/, (rest) => `T${rest.slice(1)}.`)))));
}

/** @param {{agent: string, model: string, require: string, tools: string[] | null, follows?: string}} asked */
function termsOf({ agent, model, require, tools, follows }) {
  return [
    `agent ${agent}`, model, require && require !== "auto" && `requires ${require}`,
    tools && `tools: ${tools.join(", ") || "none"}`, follows && "after a child’s report",
  ].filter(Boolean);
}
