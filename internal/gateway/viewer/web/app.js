// The served viewer: its frame, its pages and its keys.
import { revokeOldPasses, signIn, signOut } from "./api.js";
import { approvalsBar } from "./approvals.js";
import { askPage } from "./ask.js";
import { busy, fill, h, icon, placeholder } from "./dom.js";
import { reason } from "./format.js";
import { SessionList } from "./list.js";
import { sessionPage } from "./live.js";
import { adoptPass, currentPass, holderOf } from "./pass.js";
import { amendAddress, arrive, forgetPlace, keepScroll, measureScroll, readAddress, restoreScroll, scrollOf } from "./place.js";
import { signInPage } from "./signin.js";
import { brand, themeButton } from "./theme.js";
import { toolsPage } from "./tools.js";

/** All that there is while someone is signed in. */
class Frame {
  list = new SessionList();
  /** @type {HTMLElement} */
  #main = h("main", { tabindex: "-1", onscroll: () => this.#main.inert || keepScroll("page", measureScroll(this.#main)) });
  #tabs = [h("a", { href: "#/" }, "Sessions"), h("a", { href: "#/tools" }, "Tools")];
  #page = new AbortController();

  /** @param {Pass} pass @param {AbortSignal} signal */
  constructor(pass, signal) {
    const top = h("header", "top",
      h("button", { class: "skip", onclick: () => this.#main.focus() }, "Skip to the content"),
      brand(), h("nav", { class: "tabs", "aria-label": "Pages" }, this.#tabs), h("span", "spacer"),
      h("a", { class: "button", href: "#/new", "aria-label": "New question" }, icon("plus"), h("span", "wide", "New question")),
      themeButton(),
      h("span", { class: "who", title: `Signed in as ${holderOf(pass)}` }, h("span", "wide", "Signed in as "), pass.sender || "owner"),
      h("button", { class: "quiet square", "aria-label": "Sign out", title: "Sign out", onclick: signOut }, icon("leave")));
    fill(document.body, h("div", "frame", top, approvalsBar(signal), this.list.element, this.#main));
    signal.addEventListener("abort", () => this.#page.abort());
    this.list.watch(signal);
  }

  async show() {
    const { kind, name } = readAddress();
    const wasTyping = document.activeElement?.id === "question";
    this.#page.abort();
    const { signal } = (this.#page = new AbortController());
    document.body.dataset.page = kind;
    this.#tabs.forEach((tab, i) => (tab.ariaCurrent = (kind === "tools") === (i === 1) ? "page" : null));
    this.list.show(kind === "sessions" ? name : "");
    // What is there stays a moment, so that a quick page does not flicker.
    this.#main.inert = true;
    const slow = setTimeout(() => signal.aborted || fill(this.#main, busy("Loading")), 200);
    const page = await (kind === "sessions" && name ? sessionPage(name, signal) : kind === "tools" ? toolsPage(name, signal) : askPage(signal))
      .catch((error) => placeholder("This page could not be loaded", h("p", "", reason(error)), h("button", { onclick: () => this.show() }, "Try again")));
    clearTimeout(slow);
    if (signal.aborted) return;
    fill(this.#main, page);
    this.#main.inert = false;
    const box = (kind === "new" || wasTyping) && document.getElementById("question");
    if (box || !this.list.element.contains(document.activeElement)) (box || this.#main).focus();
    restoreScroll(this.#main, scrollOf("page"));
  }
}

/** @type {Frame | undefined} */
let frame;
let screenLife = new AbortController();

/** Ends all that the last frame or sign-in page was doing. */
function nextScreen() {
  screenLife.abort();
  frame = undefined;
  return (screenLife = new AbortController()).signal;
}

/** @param {string} why */
function showSignIn(why) {
  const enter = () => {
    if (adoptPass()) forgetPlace();
    route();
  };
  fill(document.body, signInPage(why, enter, nextScreen()));
  document.getElementById("token")?.focus();
}

async function route() {
  const { path, query } = readAddress();
  const code = query.get("code");
  let why = "";
  if (code) {
    amendAddress({ code: "" });
    await signIn(code).then(adoptPass, (error) => (why = error.status === 401 ? "That link has been used, or is more than five minutes old." : reason(error)));
    amendAddress({}, path);
  }
  // A link that failed may have been meant for someone other than the person who is signed in.
  const pass = currentPass();
  if (!pass || why) return showSignIn(why);
  arrive();
  (frame ??= new Frame(pass, nextScreen())).show();
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const field = event.target instanceof Element && event.target.closest("input, textarea, select");
  if (!frame || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (field instanceof HTMLElement) {
    if (event.key !== "Escape") return;
    field.blur();
    return event.preventDefault(); // or a search would be cleared
  }
  // On a Cyrillic layout, a key goes by its place.
  const key = /^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "").toLowerCase();
  if (key === "j" || key === "k") frame.list.move(key === "j" ? 1 : -1);
  else if (key === "/") frame.list.search.select();
  else if (key === "n" && readAddress().kind === "new") document.getElementById("question")?.focus();
  else if (key === "n") location.hash = "#/new";
  else return;
  event.preventDefault();
}

addEventListener("hashchange", route);
addEventListener("keydown", shortcut);
addEventListener("signedout", (event) => {
  const { forget, why } = /** @type {CustomEvent} */ (event).detail;
  if (forget) forgetPlace();
  showSignIn(why);
});
if (adoptPass() && !readAddress().query.has("code")) forgetPlace();
route();
revokeOldPasses();
