// The served viewer: its frame, its addresses and its keys.
import { Refusal, isSignedIn, signIn, signOut } from "./api.js";
import { askPage } from "./ask.js";
import { busy, fill, h, icon, placeholder } from "./dom.js";
import { reason } from "./format.js";
import { SessionList } from "./list.js";
import { sessionPage } from "./live.js";
import { signInPage } from "./signin.js";
import { brand, themeButton } from "./theme.js";
import { toolsPage } from "./tools.js";

/** All that there is while someone is signed in. */
class Frame {
  list = new SessionList();
  #main = h("main", { tabindex: "-1" });
  #tabs = [h("a", { href: "#/" }, "Sessions"), h("a", { href: "#/tools" }, "Tools")];
  #open = new AbortController();
  #page = new AbortController();

  constructor() {
    const top = h("header", "top",
      h("button", { class: "skip", onclick: () => this.#main.focus() }, "Skip to the content"),
      brand(), h("nav", { class: "tabs", "aria-label": "Pages" }, this.#tabs), h("span", "spacer"),
      h("a", { class: "button", href: "#/new", "aria-label": "New question" }, icon("plus"), h("span", "wide", "New question")),
      themeButton(),
      h("button", { class: "quiet square", "aria-label": "Sign out", title: "Sign out", onclick: signOut }, icon("leave")));
    fill(document.body, h("div", "frame", top, this.list.element, this.#main));
    this.list.watch(this.#open.signal);
  }

  close() {
    this.#open.abort();
    this.#page.abort();
  }

  /** @param {string} kind @param {string} name */
  async show(kind, name) {
    this.#page.abort();
    const { signal } = (this.#page = new AbortController());
    document.body.dataset.page = kind;
    this.#tabs.forEach((tab, i) => (tab.ariaCurrent = (kind === "tools") === (i === 1) ? "page" : null));
    this.list.select(kind === "sessions" ? name : "");
    // What is there stays a moment, so that a quick page does not flicker.
    this.#main.inert = true;
    const slow = setTimeout(() => signal.aborted || fill(this.#main, busy(kind === "tools" ? "Starting the servers" : "Loading")), 200);
    const page = await this.#build(kind, name, signal).catch((error) => this.#failure(error, kind, name));
    clearTimeout(slow);
    if (signal.aborted) return;
    fill(this.#main, page);
    this.#main.inert = false;
    this.#main.scrollTop = 0;
    if (kind === "new") document.getElementById("question")?.focus();
    else if (!this.list.element.contains(document.activeElement)) this.#main.focus();
  }

  /** @param {string} kind @param {string} name @param {AbortSignal} signal */
  #build(kind, name, signal) {
    if (kind === "sessions" && name) return sessionPage(name, signal, () => this.list.refresh());
    return kind === "tools" ? toolsPage(name, signal) : askPage(signal);
  }

  /** @param {unknown} error @param {string} kind @param {string} name */
  #failure(error, kind, name) {
    if (kind === "sessions" && error instanceof Refusal && error.status === 404) {
      return placeholder("No such session", h("p", "", h("code", "", name), " is not in the record. It may have been deleted."), h("a", { class: "button", href: "#/" }, "All sessions"));
    }
    return placeholder("This page could not be loaded", h("p", "", reason(error)), h("button", { onclick: () => this.show(kind, name) }, "Try again"));
  }
}

/** @type {Frame | undefined} */
let frame;

/** @param {string} why */
function showSignIn(why) {
  frame?.close();
  frame = undefined;
  fill(document.body, signInPage(why, route));
  document.getElementById("token")?.focus();
}

/** @param {string} text */
function unescaped(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Addresses are #/, #/new, #/sessions/KEY and #/tools/AGENT, and any of them may end in ?code=CODE. */
async function route() {
  const [path, query] = location.hash.split("?");
  const code = new URLSearchParams(query).get("code");
  let why = "";
  if (code) {
    history.replaceState(null, "", path);
    await signIn(code).catch((error) => (why = error.status === 401 ? "That link has been used, or is more than five minutes old." : reason(error)));
  }
  if (!isSignedIn()) return showSignIn(why);
  const [, kind = "", ...name] = path.split("/");
  if (frame && kind === "sessions") frame.list.refresh();
  (frame ??= new Frame()).show(kind, unescaped(name.join("/")));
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
  else if (key === "n" && location.hash === "#/new") document.getElementById("question")?.focus();
  else if (key === "n") location.hash = "#/new";
  else return;
  event.preventDefault();
}

addEventListener("hashchange", route);
addEventListener("keydown", shortcut);
addEventListener("signedout", (event) => showSignIn(/** @type {CustomEvent} */ (event).detail));
route();
