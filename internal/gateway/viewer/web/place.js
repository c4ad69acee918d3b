// The reader's place. The page and the list's filter are in the address, and how far each is scrolled goes with the history entry.
import { tabStore } from "./storage.js";

/** @param {string} key */
export const sessionHref = (key) => `#/sessions/${encodeURIComponent(key)}`;

/** @param {number} length */
export function randomName(length) {
  const letters = "abcdefghjkmnpqrstuvwxyz23456789";
  return [...crypto.getRandomValues(new Uint32Array(length))].map((n) => letters[n % letters.length]).join("");
}

/** @param {string} text */
function unescaped(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

let entryName = "";
let lastQuery = "";

/**
 * Addresses are #/, #/new, #/sessions/KEY and #/tools/AGENT. After a ? come the list's q, show and rows, or a code that signs in.
 * A new entry of the history keeps the last query, unless it has one of its own.
 */
export function readAddress() {
  const [path, ...query] = location.hash.split("?");
  const [, kind = "", ...name] = path.split("/");
  return { path, kind, name: unescaped(name.join("/")), query: new URLSearchParams(query.join("?") || (history.state ? "" : lastQuery)) };
}

/** Changes the address, and adds nothing to the history. @param {Record<string, string>} values @param {string} path */
export function amendAddress(values, path = readAddress().path) {
  const { query } = readAddress();
  for (const [name, value] of Object.entries(values)) value ? query.set(name, value) : query.delete(name);
  lastQuery = String(query);
  history.replaceState(history.state, "", (path || "#/") + (lastQuery && `?${lastQuery}`));
}

/** Notes that the address has changed. */
export function arrive() {
  // A sign-out clears the stamp, so Back never shows what an earlier person searched for or read.
  const stamp = tabStore.get("stamp") ?? randomName(8);
  tabStore.set("stamp", stamp);
  if (history.state && !String(history.state).startsWith(stamp)) forgetPlace();
  const list = scrollOf("list");
  const keepsList = !history.state && String(readAddress().query) === lastQuery;
  amendAddress({});
  history.replaceState((entryName = history.state ?? stamp + randomName(8)), "");
  if (keepsList) keepScroll("list", list);
}

export function forgetPlace() {
  lastQuery = entryName = "";
  history.replaceState(null, "", "#/");
}

/** @param {string} part @returns {Scroll | undefined} */
export const scrollOf = (part) => tabStore.get(`scroll.${entryName}.${part}`);

/** @param {string} part @param {Scroll | undefined} scroll */
export const keepScroll = (part, scroll) => tabStore.set(`scroll.${entryName}.${part}`, scroll);

/** Measures from the first turn in view, since turns may be added above it. @param {HTMLElement} box @returns {Scroll} */
export function measureScroll(box) {
  const edge = box.getBoundingClientRect().top;
  const turn = box.scrollTop > 0 && [...box.querySelectorAll("[data-seq]")].find((turn) => turn.getBoundingClientRect().bottom > edge);
  return turn ? { seq: Number(turn.getAttribute("data-seq")), top: edge - turn.getBoundingClientRect().top } : { top: box.scrollTop };
}

/** @param {HTMLElement} box @param {Scroll} scroll */
export function restoreScroll(box, { seq, top } = { top: 0 }) {
  box.scrollTop = 0;
  const turn = seq && box.querySelector(`[data-seq="${seq}"]`);
  box.scrollTop = top + (turn ? turn.getBoundingClientRect().top - box.getBoundingClientRect().top : 0);
}
