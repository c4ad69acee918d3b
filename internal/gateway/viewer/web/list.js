import { request, rest } from "./api.js";
import { busy, callout, fill, h, icon, placeholder } from "./dom.js";
import { moment, oneLine, reason } from "./format.js";
import { outbox } from "./outbox.js";
import { amendAddress, keepScroll, readAddress, scrollOf, sessionHref } from "./place.js";
import { STANDINGS, badge, standingOf } from "./verdict.js";

const PAGE = 50;
const MOST = 1000;
const LIST_POLL_MS = 4000;

/** What the gateway is asked for each standing. @type {Record<string, Record<string, string>>} */
const FILTERS = {
  verified: { verdict: "verified" }, observed: { verdict: "observed" }, not_found: { verdict: "not_found" },
  unverified: { verdict: "unverified", stop: "answered,step_limit,loop" }, error: { stop: "error" }, stopped: { stop: "cancelled,timeout" },
};

/** The sessions, the latest first. Its search, filter and length are in the address. */
export class SessionList {
  search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search keys, questions and answers", oninput: () => this.#filterChanged(150) });
  #standing = h("select", { "aria-label": "Verdict", onchange: () => this.#filterChanged(0) },
    h("option", { value: "all" }, "All verdicts"), Object.keys(FILTERS).map((value) => h("option", { value }, STANDINGS[value].label)));
  #trouble = h("div", { role: "alert" });
  /** @type {HTMLElement} */
  #rows = h("div", { class: "rows", onscroll: () => this.#drawn && keepScroll("list", { top: this.#rows.scrollTop }) }, busy("Loading"));
  #hasMore = false;
  #current = "";
  #revealed = "";
  #drawn = "";
  #typing = 0;
  #loading = new AbortController();
  /** The newest refresh, which has cut any earlier one short. */
  #latest = Promise.resolve();
  element = h("nav", { class: "list", "aria-label": "Sessions" },
    h("div", { class: "filters", role: "search" }, h("label", "search", icon("search"), this.search), this.#standing),
    this.#trouble, this.#rows,
    h("p", "keys", [["/", "search"], ["j", "next"], ["k", "previous"], ["n", "ask"]].map(([key, does]) => h("span", "", h("kbd", "", key), does))));

  get #asked() {
    const { query } = readAddress();
    const show = query.get("show") ?? "";
    return { q: query.get("q") ?? "", show: Object.hasOwn(FILTERS, show) ? show : "", rows: Math.min(MOST, Math.max(PAGE, parseInt(query.get("rows") ?? "") || 0)) };
  }

  /** @param {AbortSignal} signal */
  async watch(signal) {
    signal.addEventListener("abort", () => this.#loading.abort());
    for (await rest(LIST_POLL_MS, signal, "changed"); !signal.aborted; await rest(LIST_POLL_MS, signal, "changed")) await this.#refresh();
  }

  /** Follows the address. @param {string} key is "" when no session is open. */
  show(key) {
    const scroll = scrollOf("list");
    this.search.value = this.#asked.q;
    this.#standing.value = this.#asked.show || "all";
    if (scroll && key !== this.#current) this.#revealed = key;
    this.#rows.scrollTop = scroll?.top ?? 0;
    this.#select(key);
    this.#refresh();
  }

  /** @param {number} patience */
  #filterChanged(patience) {
    amendAddress({ q: this.search.value, show: this.#standing.selectedIndex > 0 ? this.#standing.value : "", rows: "" });
    keepScroll("list", undefined);
    clearTimeout(this.#typing);
    this.#typing = setTimeout(() => this.#refresh(), patience);
  }

  #showMore() {
    amendAddress({ rows: String(Math.min(MOST, this.#asked.rows + PAGE)) });
    this.#refresh();
  }

  #refresh() {
    return (this.#latest = this.#load());
  }

  async #load() {
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    const { q, show, rows } = this.#asked;
    const query = new URLSearchParams({ q: q.trim(), ...FILTERS[show], limit: String(rows) });
    try {
      /** @type {{sessions: Summary[], hasMore: boolean}} */
      const { sessions, hasMore } = await request(`v1/sessions?${query}`, { signal });
      const unrecorded = q || show ? [] : outbox().filter(({ key, seq }) => seq === 0 && !sessions.some((session) => session.key === key));
      const drawn = JSON.stringify([String(query), sessions, hasMore, unrecorded]);
      this.#hasMore = hasMore;
      if (drawn !== this.#drawn) this.#draw([...unrecorded.map(unrecordedRow), ...sessions.map(recordedRow)]);
      this.#drawn = drawn;
      fill(this.#trouble);
    } catch (error) {
      if (signal.aborted) return;
      if (!this.#drawn) fill(this.#rows);
      fill(this.#trouble, callout("warn", reason(error)));
    }
  }

  /** @param {HTMLElement[]} rows */
  #draw(rows) {
    const focused = this.#rows.contains(document.activeElement) && (document.activeElement?.getAttribute("href") ?? this.#links.at(-1)?.getAttribute("href"));
    fill(this.#rows, rows.length > 0 ? h("ul", "", rows) : this.#nothing(),
      this.#hasMore && h("div", "end", this.#asked.rows < MOST ? h("button", { onclick: () => this.#showMore() }, "Show more") : "Search to find older sessions."));
    this.#rows.scrollTop = scrollOf("list")?.top ?? 0;
    this.#select(this.#current);
    this.#links.find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
  }

  #nothing() {
    if (!this.#asked.q && !this.#asked.show) return placeholder("No sessions yet", h("p", "", "Ask a question here, or run ", h("code", "", "spoor ask"), "."));
    const clear = () => {
      this.search.value = "";
      this.#standing.selectedIndex = 0;
      this.search.focus();
      this.#filterChanged(0);
    };
    return placeholder("No session matches", h("p", "", "Search looks at keys, questions and answers."), h("button", { onclick: clear }, "Clear filters"));
  }

  get #links() {
    return [...this.#rows.querySelectorAll("a")];
  }

  /** @param {string} key */
  #select(key) {
    this.#current = key;
    for (const link of this.#links) link.ariaCurrent = link.dataset.key === key ? "page" : null;
    const current = this.#rows.querySelector("[aria-current]");
    if (!current || this.#revealed === key) return;
    current.scrollIntoView({ block: "nearest" });
    this.#revealed = key; // only once, since the reader may scroll away
  }

  /** Opens the next session, or the one before. @param {1 | -1} by */
  async move(by) {
    const next = () => this.#links[Math.max(0, this.#links.findIndex((link) => link.dataset.key === readAddress().name) + by)];
    if (!next() && this.#hasMore) this.#showMore();
    for (let awaited; !next() && awaited !== this.#latest; ) await (awaited = this.#latest);
    const link = next();
    if (!link) return;
    link.focus();
    this.#select(link.dataset.key ?? "");
    keepScroll("list", { top: this.#rows.scrollTop });
    link.click();
  }
}

/** @param {Summary} session */
function recordedRow(session) {
  return sessionRow(session, session.running ? "running" : session.question ? standingOf(session) : "calls");
}

/** @param {Sent} sent */
function unrecordedRow({ key, since, question, error }) {
  return sessionRow({ key, updated: new Date(since).toISOString(), question: question.message }, error ? "unasked" : "waiting");
}

/** @param {{key: string, updated: string, question: string, parent?: string}} session @param {string} standing */
function sessionRow({ key, updated, question, parent }, standing) {
  const link = h("a", { href: sessionHref(key) },
    h("span", "status", badge(standing), h("span", "key", key), moment(updated, true)),
    h("span", { class: "asked", dir: "auto" }, parent && icon("child"), oneLine(question) || (standing === "calls" && "Calls from a client")));
  link.dataset.key = key;
  return h("li", "", link);
}
