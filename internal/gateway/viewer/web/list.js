import { request, rest, sessionHref } from "./api.js";
import { busy, callout, fill, h, icon, placeholder } from "./dom.js";
import { moment, oneLine, reason } from "./format.js";
import { STANDINGS, badge, standingOf } from "./verdict.js";

const PAGE = 50;
const MOST = 1000;
const LIST_POLL_MS = 5000;

/** The sessions, the latest first, with search and a filter by verdict. */
export class SessionList {
  search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search keys and latest questions", oninput: () => this.#typed() });
  #verdict = h("select", { "aria-label": "Verdict", onchange: () => this.#restart() },
    h("option", {}, "All verdicts"), ["verified", "observed", "not_found", "unverified"].map((value) => h("option", { value }, STANDINGS[value].label)));
  #rows = h("div", "rows", busy("Loading"));
  #limit = PAGE;
  #current = "";
  #revealed = "";
  #drawn = "";
  #typing = 0;
  #loading = new AbortController();
  element = h("nav", { class: "list", "aria-label": "Sessions" },
    h("div", { class: "filters", role: "search" }, h("label", "search", icon("search"), this.search), this.#verdict),
    this.#rows,
    h("p", "keys", [["/", "search"], ["j", "next"], ["k", "previous"], ["n", "ask"]].map(([key, does]) => h("span", "", h("kbd", "", key), does))));

  get #filter() {
    return { q: this.search.value.trim(), verdict: this.#verdict.selectedIndex > 0 ? this.#verdict.value : "" };
  }

  /** Keeps the list fresh. A search reads every session, so it is not repeated. @param {AbortSignal} signal */
  async watch(signal) {
    for (; !signal.aborted; await rest(LIST_POLL_MS, signal)) {
      if (!this.#filter.q && !this.#filter.verdict) await this.refresh();
    }
  }

  #typed() {
    clearTimeout(this.#typing);
    this.#typing = setTimeout(() => this.#restart(), 150);
  }

  #restart() {
    this.#limit = PAGE;
    this.#rows.scrollTop = 0;
    this.refresh();
  }

  async refresh() {
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    const query = new URLSearchParams({ ...this.#filter, limit: String(this.#limit) });
    try {
      const { sessions, hasMore } = await request(`v1/sessions?${query}`, { signal });
      const drawn = JSON.stringify([String(query), sessions, hasMore]);
      if (drawn !== this.#drawn) this.#draw(sessions, hasMore);
      this.#drawn = drawn;
    } catch (error) {
      if (signal.aborted) return;
      this.#drawn = "";
      fill(this.#rows, callout("bad", reason(error)));
    }
  }

  /** @param {Summary[]} sessions @param {boolean} hasMore */
  #draw(sessions, hasMore) {
    const focused = this.#rows.contains(document.activeElement) && (document.activeElement?.getAttribute("href") ?? this.#links.at(-1)?.getAttribute("href"));
    const scrolled = this.#rows.scrollTop;
    const more = () => {
      this.#limit += PAGE;
      this.refresh();
    };
    fill(this.#rows, sessions.length > 0 ? h("ul", "", sessions.map(sessionRow)) : this.#nothing(),
      hasMore && h("div", "end", this.#limit < MOST ? h("button", { onclick: more }, "Show more") : "Search to find older sessions."));
    this.#rows.scrollTop = scrolled;
    this.select(this.#current);
    this.#links.find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
  }

  #nothing() {
    if (!this.#filter.q && !this.#filter.verdict) return placeholder("No sessions yet", h("p", "", "Ask a question here, or run ", h("code", "", "spoor ask"), "."));
    const clear = () => {
      this.search.value = "";
      this.#verdict.selectedIndex = 0;
      this.search.focus();
      this.#restart();
    };
    return placeholder("No session matches", h("p", "", "Search looks at each session’s key and latest question."), h("button", { onclick: clear }, "Clear filters"));
  }

  get #links() {
    return [...this.#rows.querySelectorAll("a")];
  }

  /** @param {string} key is "" when no session is open. */
  select(key) {
    this.#current = key;
    for (const link of this.#links) link.ariaCurrent = link.getAttribute("href") === sessionHref(key) ? "page" : null;
    const current = this.#rows.querySelector("[aria-current]");
    if (!current || this.#revealed === key) return;
    current.scrollIntoView({ block: "nearest" });
    this.#revealed = key; // only once, since the reader may scroll away
  }

  /** Opens the next session, or the one before. @param {1 | -1} by */
  move(by) {
    const links = this.#links;
    const next = links[Math.max(0, links.findIndex((link) => link.getAttribute("href") === location.hash) + by)];
    next?.focus();
    next?.click();
  }
}

/** @param {Summary} session */
function sessionRow(session) {
  const standing = !session.question ? "calls" : session.running ? "running" : standingOf(session);
  return h("li", "", h("a", { href: sessionHref(session.key) },
    h("span", "status", badge(standing), h("span", "key", session.key), moment(session.updated, true)),
    h("span", { class: "asked", dir: "auto" }, session.parent && icon("child"), oneLine(session.question) || "Calls from a client")));
}
